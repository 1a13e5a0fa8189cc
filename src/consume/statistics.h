/* What a row of totals (abi/aggregation.h) comes to. */
#pragma once

#include "abi/aggregation.h"

/* Adds a thread's news to the totals. */
void row_add(const struct aggregation_desc *desc, uint64_t *total, const uint64_t *news);
/* Turns a thread's counters into what is new since `seen`, and brings `seen` up to date. */
void row_subtract(const struct aggregation_desc *desc, uint64_t *now, uint64_t *seen);
/* Of any function but a histogram. A row of zeros has the result 0. */
int64_t row_result(enum aggregation_function function, const uint64_t *total);
/* Fills in the value that each bucket of a histogram stands for: its bound nearest to zero, or for
 * lquantize its lower bound. As dtrace ranks them, lquantize's two ends lie 1 outside their bounds.
 */
void bucket_values(const struct aggregation_desc *desc, int64_t *values);
