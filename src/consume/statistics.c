#include "consume/statistics.h"

#include <sys/param.h>

static unsigned __int128 wide_at(const uint64_t *words)
{
	return (unsigned __int128)words[1] << 64 | words[0];
}

/* The low words of a deviation's sums carry into the next. */
static bool carries(const struct aggregation_desc *desc, uint32_t word)
{
	return desc->function == AGGREGATE_STDDEV &&
	       (word == DEVIATION_SUM || word == DEVIATION_SQUARES);
}

void row_add(const struct aggregation_desc *desc, uint64_t *total, const uint64_t *news)
{
	bool is_extreme = desc->function == AGGREGATE_MIN || desc->function == AGGREGATE_MAX;
	for (uint32_t i = 0, words = aggregation_words(desc); i < words; i++) {
		total[i] = is_extreme ? MAX(total[i], news[i]) : total[i] + news[i];
		if (carries(desc, i))
			total[i + 1] += total[i] < news[i];
	}
}

void row_subtract(const struct aggregation_desc *desc, uint64_t *now, uint64_t *seen)
{
	bool borrow = false;
	for (uint32_t i = 0, words = aggregation_words(desc); i < words; i++) {
		uint64_t old = seen[i];
		seen[i] = now[i];
		now[i] -= old + borrow;
		borrow = carries(desc, i) && seen[i] < old;
	}
}

static uint64_t square_root(unsigned __int128 value)
{
	uint64_t root = 0;
	for (uint64_t bit = (uint64_t)1 << 63; bit; bit >>= 1)
		if ((unsigned __int128)(root | bit) * (root | bit) <= value)
			root |= bit;
	return root;
}

/* The squares are taken about the mean's whole part. That sum is small where the values are close
 * together, however large they are, so it comes out right even if the sum of squares has wrapped.
 */
static int64_t deviation(const uint64_t *total)
{
	unsigned __int128 count = total[DEVIATION_COUNT], sum = wide_at(total + DEVIATION_SUM);
	if (!count)
		return 0;
	if ((__int128)sum < 0)
		sum = -sum;
	unsigned __int128 mean = sum / count, rest = sum % count;
	unsigned __int128 squares = wide_at(total + DEVIATION_SQUARES) - mean * (sum + rest);
	squares -= (rest * rest + count - 1) / count;
	return (int64_t)square_root(squares / count);
}

int64_t row_result(enum aggregation_function function, const uint64_t *total)
{
	switch (function) {
	case AGGREGATE_SUM:
		return total[1];
	case AGGREGATE_AVG:
		return (int64_t)total[0] > 0 ? (int64_t)total[1] / (int64_t)total[0] : 0;
	case AGGREGATE_STDDEV:
		return deviation(total);
	case AGGREGATE_MIN:
		return total[0] || total[1] ? total[0] ^ AGGREGATE_MIN_FLIP : 0;
	case AGGREGATE_MAX:
		return total[0] || total[1] ? total[0] ^ AGGREGATE_MAX_FLIP : 0;
	default:
		return total[0];
	}
}

static void linear_values(const struct bucket_scale *scale, int64_t *values)
{
	values[0] = (int64_t)scale->low - 1;
	for (int64_t i = 1; i < scale->count; i++)
		values[i] = scale->low + (i - 1) * scale->step;
	values[scale->count - 1]++;
}

static void log_linear_values(const struct bucket_scale *scale, int64_t *values)
{
	int64_t *middle = values + scale->count / 2, *next = middle;
	*next++ = 0;
	struct magnitude magnitude = { .end = power_of(scale->factor, scale->low) };
	for (int32_t i = scale->low; i <= scale->high; i++) {
		magnitude = magnitude_from(magnitude.end, scale->factor, scale->step);
		uint64_t first = magnitude.start / magnitude.width;
		for (uint32_t bucket = 0; bucket < magnitude_buckets(magnitude); bucket++)
			*next++ = MAX((first + bucket) * magnitude.width, magnitude.start);
	}
	*next = magnitude.end;
	for (; next > middle; next--)
		*(middle - (next - middle)) = -*next;
}

void bucket_values(const struct aggregation_desc *desc, int64_t *values)
{
	if (desc->function == AGGREGATE_LLQUANTIZE)
		log_linear_values(&desc->scale, values);
	else if (desc->function == AGGREGATE_LQUANTIZE)
		linear_values(&desc->scale, values);
	else
		for (uint32_t i = 0; i < aggregation_buckets(desc); i++)
			values[i] = quantize_label(i);
}
