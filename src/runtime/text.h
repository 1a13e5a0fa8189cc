/* Builds a temporary string piece by piece. What strsize has no room for is left out. */
#pragma once

#include "runtime/guest.h"

#pragma GCC visibility push(hidden)

/* No other temporary may be made between text_begin and text_end. */
struct text {
	struct string *string; /* NULL after a fault; there is no room then */
	uint64_t length, room;
};

struct text text_begin(void);
const struct string *text_end(struct text *text);

static inline void text_add(struct text *text, char character)
{
	if (text->length < text->room)
		text->string->text[text->length++] = character;
}

void text_add_bytes(struct text *text, const char *bytes, uint64_t count);
/* In lower case. The base is from 2 to 36. */
void text_add_number(struct text *text, uint64_t number, uint64_t base);

static inline const struct string *string_part(const struct string *string, uint64_t start,
                                               uint64_t end)
{
	return string_from(current_context(), string->text + start, end - start);
}

#pragma GCC visibility pop
