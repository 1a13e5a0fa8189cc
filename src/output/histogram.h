/* dtrace's bar charts. */
#pragma once

#include "output/writer.h"

/* `counts` has QUANTIZE_BUCKETS of them. */
void write_quantize(struct writer *writer, const int64_t *counts);
