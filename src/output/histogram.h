/* dtrace's bar charts. */
#pragma once

#include "consume/sink.h"
#include "output/writer.h"

/* What a set of bars is measured against. Start with zeros, and add each count. */
struct bar_scale {
	bool is_zoomed;
	bool has_negative, has_positive;
	unsigned __int128 total; /* of the counts' magnitudes */
	uint64_t largest;
};

void bar_scale_add(struct bar_scale *scale, int64_t count);
/* These two write all of a line that follows its label. */
void write_bar_header(struct writer *writer);
void write_bar(struct writer *writer, const struct bar_scale *scale, const struct column *column,
               int64_t count);

/* The buckets that are not empty lie from `first` up to `end`. Start with zeros. */
struct bucket_range {
	size_t first, end;
};

/* `counts` always has one for each of the column's buckets. */
void bucket_range_add(struct bucket_range *range, const struct column *column,
                      const int64_t *counts);
void write_histogram(struct writer *writer, const struct column *column, const int64_t *counts);
/* A histogram in one line, with a character for each bucket. The keys come before it. */
void write_packed_header(struct writer *writer, const struct column *column,
                         struct bucket_range range);
void write_packed(struct writer *writer, const struct column *column, struct bucket_range range,
                  const int64_t *counts);
