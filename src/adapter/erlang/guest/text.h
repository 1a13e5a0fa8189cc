/* Terms as text, at a cost that does not depend on their size. */
#pragma once

#include "adapter/erlang/guest/beam.h"

/* As large as the strings of Erlang's own provider. What does not fit ends with "...". */
struct text {
	char bytes[256];
	size_t length;
};

/* Each of these replaces the text, and returns its bytes. */
const char *text_of_term(struct text *text, term value);
const char *text_of_pair(struct text *text, term first, term second);
const char *text_of_function(struct text *text, const struct beam_function *function);

bool text_equals(const struct text *text, const char *string);
