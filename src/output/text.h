/* dtrace's own output format. */
#pragma once

#include <stdbool.h>

#include "consume/sink.h"

struct text_options {
	int fd; /* borrowed; the sink buffers what it writes there */
	bool quiet;
};

struct sink *text_sink_create(const struct text_options *options);
/* Flushes first. */
void text_sink_destroy(struct sink *sink);
/* The newline that dtrace prints after Ctrl-C, before END. */
void text_sink_newline(struct sink *sink);
