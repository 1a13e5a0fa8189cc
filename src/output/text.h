/* dtrace's own output format. */
#pragma once

#include <stdbool.h>

#include "consume/sink.h"

struct text_options {
	int fd; /* borrowed; the sink buffers what it writes there */
	bool quiet, flow;
	bool raw_bytes; /* trace() dumps each value, a string in all of its `string_size` + 1 bytes
	                 */
	uint32_t string_size;
	uint64_t print_size; /* 0 for all that a record holds */
	struct optional_number stack_indent;
};

struct sink *text_sink_create(const struct text_options *options);
/* For all further output. */
void text_sink_configure(struct sink *sink, const struct text_options *options);
/* Flushes first. */
void text_sink_destroy(struct sink *sink);
/* The newline that dtrace prints after Ctrl-C, before END. */
void text_sink_newline(struct sink *sink);
