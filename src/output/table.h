/* Aggregations as text. */
#pragma once

#include "consume/sink.h"
#include "output/writer.h"

/* `printa` is NULL for an aggregation that is left over at the end of the run. */
void write_table(struct writer *writer, const struct action_desc *printa,
                 const struct table *table);
