/* dtrace's bar charts. */
#pragma once

#include "consume/sink.h"
#include "output/writer.h"

/* `counts` has one for each of the column's buckets. */
void write_histogram(struct writer *writer, const struct column *column, const int64_t *counts);
