/* The prefix of a record under -F: an arrow, indented by the depth of its thread's calls. */
#pragma once

#include "base/map.h"
#include "consume/sink.h"
#include "output/writer.h"

/* A zeroed one has seen no thread. */
struct flow {
	struct map threads; /* from the id of each that is inside a call */
	struct record previous;
};

void flow_write_header(struct writer *writer);
void flow_write_prefix(struct flow *flow, struct writer *writer, const struct record *record);
void flow_deinit(struct flow *flow);
