/* What the compiler tells the area and the consumer about a script. It lives in the tracer only,
 * and is complete before the area is made: code generated later adds nothing to it. */
#pragma once

#include <stdint.h>

#include "abi/format.h"
#include "abi/value.h"

/* The words of one row, which start as zero, and how generated code updates them: with plain
 * instructions, in the order given. Only one thread adds to a row, and the consumer takes
 * differences, so no update needs a lock or a fence. */
enum aggregation_function {
	AGGREGATE_COUNT, /* w[0] += 1 */
	AGGREGATE_SUM,   /* w[1] += value; w[0] += 1 */
	AGGREGATE_AVG,   /* n = ++w[0]; w[1] += value; w[2] = n */
	/* u = value ^ AGGREGATE_MIN_FLIP (or _MAX_FLIP); if (u > w[0], unsigned) w[0] = u;
	 * if (u == 0) w[1] = 1. Branch around each store: the consumer takes these words away, and
	 * a conditional move would put the old one back. */
	AGGREGATE_MIN,
	AGGREGATE_MAX,
	AGGREGATE_QUANTIZE, /* w[1 + quantize_bucket(value)] += weight; w[0] += 1 */
};

#define AGGREGATE_MIN_FLIP ((uint64_t)INT64_MAX)
#define AGGREGATE_MAX_FLIP ((uint64_t)1 << 63)
#define QUANTIZE_BUCKETS 127
#define QUANTIZE_ZERO_BUCKET 63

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

static inline uint32_t aggregation_words(enum aggregation_function function)
{
	switch (function) {
	case AGGREGATE_COUNT:
		return 1;
	case AGGREGATE_AVG:
		return 3;
	case AGGREGATE_QUANTIZE:
		return 1 + QUANTIZE_BUCKETS;
	default:
		return 2;
	}
}

struct aggregation_desc {
	const char *name; /* without the @ */
	enum aggregation_function function;
	uint32_t key_count;
	const struct value_type *keys; /* as shown: integers and strings only */
	uint32_t slot; /* without keys: its row's byte offset within `keyless_size` */
};

/* One way in which statements spell the keys of an aggregation: @a[probefunc] and @a["x"] have a
 * shape each. The consumer merges them. */
struct key_shape {
	uint32_t aggregation;
	const struct value_type *keys; /* as many as the aggregation has */
};

#define KEY_SHAPES_MAX 65535
/* Bytes of a key and a row, or of a key and an array element, together. */
#define ENTRY_SIZE_MAX (256 * 1024)

enum action_kind {
	ACTION_PRINTF,   /* the format's values in order, those for `*` included */
	ACTION_TRACE,    /* one value */
	ACTION_TRACEMEM, /* one VALUE_BYTES */
	ACTION_PRINTA,   /* no value */
};

/* exit() and the default action need none of these: they make a record, and put nothing in it. */
struct action_desc {
	enum action_kind kind;
	uint32_t value_count;
	const struct value_type *values;
	const struct format *format; /* of printf, and of printa if it has one */
	uint32_t aggregation_count;  /* of printa */
	const uint32_t *aggregations;
};

/* For the message about a fault. */
struct clause_desc {
	const char *source; /* the script's path, or NULL for text from the command line */
	uint32_t line;
};

/* Parts of the area that take no address space unless the script needs them. */
enum program_need {
	NEED_GLOBAL_ARRAYS = 1,
	NEED_THREAD_ARRAYS = 2,
	NEED_PROBE_TEXT = 4, /* it computes with probefunc or its kin; to print them needs none */
};

struct program_desc {
	const struct clause_desc *clauses;
	const struct action_desc *actions;
	const struct aggregation_desc *aggregations; /* in order of first appearance */
	const struct key_shape *shapes;
	uint32_t clause_count, action_count, aggregation_count, shape_count;
	uint32_t strsize; /* the longest string, not counting its NUL */
	/* Bytes, each a multiple of 8. */
	uint32_t globals_size;
	uint32_t thread_size;  /* self-> */
	uint32_t locals_size;  /* this-> */
	uint32_t keyless_size; /* the rows of aggregations without keys */
	uint32_t record_max;   /* the most that a clause passes to rt_record_begin */
	uint32_t needs;        /* enum program_need */
	uint32_t node_count;   /* a measure of how much code it can come to */
};
