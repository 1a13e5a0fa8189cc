#include "output/histogram.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#define BAR_WIDTH 40
#define LABEL_WIDTH 16
#define ZOOMED_PERCENT 95
#define LABEL_ROOM 32

static uint64_t magnitude(int64_t count)
{
	return count < 0 ? -(uint64_t)count : (uint64_t)count;
}

void bar_scale_add(struct bar_scale *scale, int64_t count)
{
	scale->total += magnitude(count);
	scale->largest = MAX(scale->largest, magnitude(count));
	scale->has_negative |= count < 0;
	scale->has_positive |= count > 0;
}

static struct bar_scale scale_for(const struct column *column, const int64_t *counts)
{
	struct bar_scale scale = { .is_zoomed = column->is_zoomed };
	for (size_t i = 0; i < column->bucket_count; i++)
		bar_scale_add(&scale, counts[i]);
	return scale;
}

/* The count's share of `columns`, rounded down. */
static int share_of(const struct bar_scale *scale, int64_t count, int columns)
{
	unsigned __int128 part = (unsigned __int128)magnitude(count) * columns;
	if (scale->is_zoomed)
		return (int)(part * ZOOMED_PERCENT / 100 / MAX(scale->largest, 1));
	return (int)(part / MAX(scale->total, 1));
}

void write_bar_header(struct writer *writer)
{
	write_text(writer, "  ------------- Distribution ------------- count    \n");
}

void write_bar(struct writer *writer, const struct bar_scale *scale, const struct column *column,
               int64_t count)
{
	int left_room = scale->has_negative ? BAR_WIDTH / (1 + scale->has_positive) : 0;
	int right_room = BAR_WIDTH - left_room;
	int length = (share_of(scale, count, 2 * (count < 0 ? left_room : right_room)) + 1) / 2;
	int left = count < 0 ? length : 0, right = length - left;
	write_repeated(writer, ' ', 1 + left_room - left);
	write_repeated(writer, '@', left);
	write_text(writer, "|");
	write_repeated(writer, '@', right);
	write_repeated(writer, ' ', right_room - right + 1);
	write_integer(writer, column_divide(column, count), true, -9);
	write_text(writer, "\n");
}

void bucket_range_add(struct bucket_range *range, const struct column *column,
                      const int64_t *counts)
{
	for (size_t bucket = 0; bucket < column->bucket_count; bucket++) {
		if (!counts[bucket])
			continue;
		range->first = range->end ? MIN(range->first, bucket) : bucket;
		range->end = MAX(range->end, bucket + 1);
	}
}

/* With an empty neighbour at each end. If all are empty, the three that dtrace shows then. */
static struct bucket_range shown_range(const struct column *column, struct bucket_range range)
{
	enum aggregation_function function = column->desc->function;
	if (!range.end) {
		range.first = function == AGGREGATE_LQUANTIZE ? 1 : column->bucket_count / 2;
		range.first += function == AGGREGATE_LLQUANTIZE;
		range.end = range.first + 1;
	}
	return (struct bucket_range){ range.first - (range.first > 0),
		                      MIN(range.end + 1, column->bucket_count) };
}

/* Returns its length. `is_first` says that no bucket is shown below this one. */
static int format_label(char text[LABEL_ROOM], const struct column *column, size_t bucket,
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
		bound -= function == AGGREGATE_LQUANTIZE;
	} else if (function != AGGREGATE_QUANTIZE && !bucket) {
		relation = "<= ";
	}
	return snprintf(text, LABEL_ROOM, "%s%" PRId64, relation, bound);
}

void write_histogram(struct writer *writer, const struct column *column, const int64_t *counts)
{
	struct bar_scale scale = scale_for(column, counts);
	struct bucket_range range = { 0 };
	bucket_range_add(&range, column, counts);
	range = shown_range(column, range);

	write_text(writer, "\n           value");
	write_bar_header(writer);
	for (size_t bucket = range.first; bucket < range.end; bucket++) {
		char label[LABEL_ROOM];
		int length = format_label(label, column, bucket, bucket == range.first);
		write_aligned(writer, label, length, LABEL_WIDTH);
		write_bar(writer, &scale, column, counts[bucket]);
	}
}

/* What stands to the left and right of the buckets in a packed line. */
struct margins {
	char low[LABEL_ROOM], high[LABEL_ROOM];
	int low_width, high_width;
};

static struct margins margins_for(const struct column *column, struct bucket_range range)
{
	struct margins margins;
	int low = format_label(margins.low, column, range.first, true);
	int high = format_label(margins.high, column, range.end - 1, false);
	margins.low_width = 1 + MAX(low, (int)strlen("min"));
	margins.high_width = MAX(high, (int)strlen("max"));
	return margins;
}

void write_packed_header(struct writer *writer, const struct column *column,
                         struct bucket_range range)
{
	range = shown_range(column, range);
	struct margins margins = margins_for(column, range);
	write_aligned(writer, "min", 3, margins.low_width);
	write_text(writer, " .");
	write_repeated(writer, '-', range.end - range.first);
	write_text(writer, ". ");
	write_aligned(writer, "max", 3, -margins.high_width);
	write_text(writer, " | count\n");
}

void write_packed(struct writer *writer, const struct column *column, struct bucket_range range,
                  const int64_t *counts)
{
	static const char heights[] = "_xXX"; /* by thirds; the last is for the whole */
	range = shown_range(column, range);
	struct margins margins = margins_for(column, range);
	struct bar_scale scale = scale_for(column, counts);
	uint64_t sum = 0;
	write_aligned(writer, margins.low, strlen(margins.low), margins.low_width);
	write_text(writer, " :");
	for (size_t bucket = range.first; bucket < range.end; bucket++) {
		sum += counts[bucket];
		write_bytes(writer,
		            counts[bucket] ? &heights[share_of(&scale, counts[bucket], 3)] : " ",
		            1);
	}
	write_text(writer, ": ");
	write_aligned(writer, margins.high, strlen(margins.high), -margins.high_width);
	write_text(writer, " | ");
	write_integer(writer, column_divide(column, (int64_t)sum), true, 0);
	write_text(writer, "\n");
}
