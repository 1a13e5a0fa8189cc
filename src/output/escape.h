/* Shows a target's text so that it cannot steer a terminal or break a table. Bytes that
 * are not UTF-8 count as control characters. */
#pragma once

#include "output/writer.h"

enum escaping {
	ESCAPE_NOTHING,
	ESCAPE_TERMINAL, /* control characters, but for newline and tab */
	ESCAPE_CONTROLS,
	ESCAPE_LIKE_C, /* also quotes, backslashes and all that is not ASCII */
};

size_t escaped_length(const char *text, size_t length, enum escaping escaping);
/* `width` is as for write_aligned. */
void write_escaped(struct writer *writer, const char *text, size_t length, enum escaping escaping,
                   int width);
/* A copy with ESCAPE_CONTROLS applied, for the caller to free. */
char *escape_controls(const char *text);
