#include "output/histogram.h"

#include <inttypes.h>
#include <stdio.h>

#define BAR_WIDTH 40
#define LABEL_WIDTH 16

struct scale {
	unsigned __int128 total; /* of the counts' magnitudes */
	int left, right;         /* columns on each side of the axis */
};

static uint64_t magnitude(int64_t count)
{
	return count < 0 ? -(uint64_t)count : (uint64_t)count;
}

static struct scale scale_for(const int64_t *counts, size_t bucket_count)
{
	struct scale scale = { 0 };
	bool negative = false, positive = false;
	for (size_t i = 0; i < bucket_count; i++) {
		scale.total += magnitude(counts[i]);
		negative |= counts[i] < 0;
		positive |= counts[i] > 0;
	}
	if (negative)
		scale.left = positive ? BAR_WIDTH / 2 : BAR_WIDTH;
	scale.right = BAR_WIDTH - scale.left;
	return scale;
}

/* All of a bucket's line that follows its label. */
static void write_bar(struct writer *writer, const struct scale *scale, const struct column *column,
                      int64_t count)
{
	unsigned __int128 columns = count < 0 ? scale->left : scale->right;
	unsigned __int128 twice = scale->total ? 2 * columns * magnitude(count) / scale->total : 0;
	int length = (twice + 1) / 2;
	int left = count < 0 ? length : 0, right = length - left;
	write_repeated(writer, ' ', 1 + scale->left - left);
	write_repeated(writer, '@', left);
	write_text(writer, "|");
	write_repeated(writer, '@', right);
	write_repeated(writer, ' ', scale->right - right + 1);
	write_integer(writer, column_divide(column, count), true, -9);
	write_text(writer, "\n");
}

/* `is_first` says that no bucket is shown below this one. */
static void write_label(struct writer *writer, const struct column *column, size_t bucket,
                        bool is_first)
{
	enum aggregation_function function = column->desc->function;
	const char *relation = "";
	int64_t bound = column->bucket_values[bucket];
	if (function == AGGREGATE_LLQUANTIZE && !bound && column->desc->scale.low) {
		relation = is_first ? "< " : "abs() < ";
		bound = column->bucket_values[bucket + 1];
	} else if (function == AGGREGATE_LQUANTIZE && !bucket) {
		relation = "< ";
		bound = column->bucket_values[1];
	} else if (function != AGGREGATE_QUANTIZE && bucket == column->bucket_count - 1) {
		relation = ">= ";
	} else if (function != AGGREGATE_QUANTIZE && !bucket) {
		relation = "<= ";
	}
	char text[32];
	int length = snprintf(text, sizeof text, "%s%" PRId64, relation, bound);
	write_aligned(writer, text, length, LABEL_WIDTH);
}

void write_histogram(struct writer *writer, const struct column *column, const int64_t *counts)
{
	size_t end = column->bucket_count - 1;
	struct scale scale = scale_for(counts, column->bucket_count);
	size_t first = column->desc->function == AGGREGATE_LQUANTIZE ? 1 : end / 2, last = first;
	if (scale.total) {
		for (first = 0; !counts[first];)
			first++;
		for (last = end; !counts[last];)
			last--;
	}
	first -= first > 0;
	last += last < end;

	write_text(writer,
	           "\n           value  ------------- Distribution ------------- count    \n");
	for (size_t bucket = first; bucket <= last; bucket++) {
		write_label(writer, column, bucket, bucket == first);
		write_bar(writer, &scale, column, counts[bucket]);
	}
}
