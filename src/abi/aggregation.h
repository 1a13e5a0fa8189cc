/* The rows of aggregations: what generated code writes, and the consumer reads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "abi/value.h"

/* The words of one row, which start as zero, and how generated code updates them: with plain
 * instructions, in the order given. Only one thread adds to a row, and the consumer takes
 * differences, so no update needs a lock or a fence. */
enum aggregation_function {
	AGGREGATE_COUNT,  /* w[0] += 1 */
	AGGREGATE_SUM,    /* w[1] += value; w[0] += 1 */
	AGGREGATE_AVG,    /* n = ++w[0]; w[1] += value; w[2] = n */
	AGGREGATE_STDDEV, /* likewise, with the words of enum deviation_word */
	/* u = value ^ AGGREGATE_MIN_FLIP (or _MAX_FLIP); if (u > w[0], unsigned) w[0] = u;
	 * if (u == 0) w[1] = 1. Branch around each store: the consumer takes these words away, and
	 * a conditional move would put the old one back. */
	AGGREGATE_MIN,
	AGGREGATE_MAX,
	/* Histograms: w[1 + the value's bucket] += weight; w[0] += 1 */
	AGGREGATE_QUANTIZE,
	AGGREGATE_LQUANTIZE,
	AGGREGATE_LLQUANTIZE,
};

/* The two sums have 128 bits each, the low word first. */
enum deviation_word {
	DEVIATION_COUNT,
	DEVIATION_SUM,
	DEVIATION_SQUARES = DEVIATION_SUM + 2,
	DEVIATION_COUNT_AGAIN = DEVIATION_SQUARES + 2,
	DEVIATION_WORDS
};

#define AGGREGATE_MIN_FLIP ((uint64_t)INT64_MAX)
#define AGGREGATE_MAX_FLIP ((uint64_t)1 << 63)
#define QUANTIZE_BUCKETS 127
#define QUANTIZE_ZERO_BUCKET 63

/* The constant arguments of lquantize or llquantize.
 *
 * lquantize has a bucket for what is below `low`, one for each whole step up to `high`, and one for
 * the rest. llquantize is mirrored about a bucket for what is nearer to zero than factor^low. On
 * each side come those of the magnitudes `low` to `high`, and one for the rest. */
struct bucket_scale {
	int32_t low, high;
	int32_t step; /* lquantize: a bucket's width; llquantize: how many make a magnitude's end */
	int32_t factor; /* llquantize only */
	uint32_t count; /* of all the buckets */
};

struct aggregation_desc {
	const char *name; /* without the @ */
	enum aggregation_function function;
	uint32_t key_count;
	const struct value_type *keys; /* as shown: no probe's id stands for a name */
	uint32_t slot; /* without keys: its row's byte offset within `keyless_size` */
	struct bucket_scale scale;
};

/* 0 unless it is a histogram. */
static inline uint32_t aggregation_buckets(const struct aggregation_desc *desc)
{
	return desc->function == AGGREGATE_QUANTIZE ? QUANTIZE_BUCKETS : desc->scale.count;
}

static inline uint32_t aggregation_words(const struct aggregation_desc *desc)
{
	switch (desc->function) {
	case AGGREGATE_SUM:
	case AGGREGATE_MIN:
	case AGGREGATE_MAX:
		return 2;
	case AGGREGATE_AVG:
		return 3;
	case AGGREGATE_STDDEV:
		return DEVIATION_WORDS;
	default:
		return 1 + aggregation_buckets(desc);
	}
}

static inline uint32_t quantize_bucket(int64_t value)
{
	if (value == 0)
		return QUANTIZE_ZERO_BUCKET;
	if (value > 0)
		return QUANTIZE_ZERO_BUCKET + 64 - __builtin_clzll(value);
	return value == INT64_MIN ? 0 : __builtin_clzll(-value) - 1;
}

/* The bucket's bound that is nearer to zero. */
static inline int64_t quantize_label(uint32_t bucket)
{
	if (bucket > QUANTIZE_ZERO_BUCKET)
		return (int64_t)1 << (bucket - QUANTIZE_ZERO_BUCKET - 1);
	if (bucket < QUANTIZE_ZERO_BUCKET)
		return -((int64_t)1 << (QUANTIZE_ZERO_BUCKET - 1 - bucket));
	return 0;
}

/* One magnitude of llquantize: the values from `start` up to `end`. Its buckets are the multiples
 * of `width`, but the first begins at `start`. */
struct magnitude {
	uint64_t start, end, width;
};

static inline struct magnitude magnitude_from(uint64_t start, uint64_t factor, uint64_t steps)
{
	uint64_t end = start * factor;
	return (struct magnitude){ start, end, end > steps ? end / steps : 1 };
}

static inline uint32_t magnitude_buckets(struct magnitude magnitude)
{
	return magnitude.end / magnitude.width - magnitude.start / magnitude.width;
}

static inline uint64_t power_of(uint64_t factor, uint32_t exponent)
{
	uint64_t power = 1;
	while (exponent--)
		power *= factor;
	return power;
}
