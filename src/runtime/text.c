#include "runtime/text.h"

struct text text_begin(void)
{
	struct context *context = current_context();
	struct string *string = string_reserve(context);
	return (struct text){ string, 0, string ? context->runtime.layout.strsize : 0 };
}

const struct string *text_end(struct text *text)
{
	if (!text->string)
		return NULL;
	string_pad(text->string, text->length);
	return string_keep(current_context(), text->string, text->length);
}

void text_add_bytes(struct text *text, const char *bytes, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		text_add(text, bytes[i]);
}

void text_add_number(struct text *text, uint64_t number, uint64_t base)
{
	char digits[64];
	uint64_t start = sizeof digits;
	do {
		uint64_t digit = number % base;
		digits[--start] = (char)(digit < 10 ? '0' + digit : 'a' + digit - 10);
	} while (number /= base);
	text_add_bytes(text, digits + start, sizeof digits - start);
}
