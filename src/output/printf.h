/* The conversions of printf and printa. */
#pragma once

#include "consume/sink.h"
#include "output/writer.h"

void write_printf(struct writer *writer, const struct format *format, const struct value *values,
                  size_t value_count);
/* Control characters in the keys are shown escaped. */
void write_printa_row(struct writer *writer, const struct format *format, const struct table *table,
                      const struct table_row *row);
