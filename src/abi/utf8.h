/* UTF-8, for the runtime and for the output alike. */
#pragma once

#include <stdint.h>

#define UTF8_BYTES_MAX 4
#define REPLACEMENT_CHARACTER 0xfffd

/* Returns the number of bytes. What is no character, such as a surrogate, becomes U+FFFD. */
static inline uint32_t utf8_encode(uint32_t code, char bytes[UTF8_BYTES_MAX])
{
	if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		code = REPLACEMENT_CHARACTER;
	uint32_t trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	for (uint32_t i = trailing; i; i--, code >>= 6)
		bytes[i] = (char)(0x80 | (code & 0x3f));
	bytes[0] = (char)((trailing ? 0xff80 >> trailing : 0) | code);
	return trailing + 1;
}
