#include "output/escape.h"

#include "base/alloc.h"

#define ESCAPE_MAX 4

/* Unicode's second block of control characters, as UTF-8. */
static bool starts_c1_control(const unsigned char *text, size_t length, size_t i)
{
	return i + 1 < length && text[i] == 0xc2 && text[i + 1] >= 0x80 && text[i + 1] < 0xa0;
}

static bool needs_escape(const unsigned char *text, size_t length, size_t i, enum escaping escaping)
{
	unsigned char byte = text[i];
	if (byte < ' ' || byte == 0x7f)
		return escaping != ESCAPE_TERMINAL || (byte != '\n' && byte != '\t');
	if (escaping == ESCAPE_LIKE_C)
		return byte >= 0x80 || byte == '"' || byte == '\\';
	return byte >= 0x80 && (starts_c1_control(text, length, i) ||
	                        (i && starts_c1_control(text, length, i - 1)));
}

static size_t spell(unsigned char byte, char escape[ESCAPE_MAX])
{
	static const char named[] = "\a\b\f\n\r\t\v\"\\", names[] = "abfnrtv\"\\";
	const char *found = memchr(named, byte, sizeof named - 1);
	escape[0] = '\\';
	if (found) {
		escape[1] = names[found - named];
		return 2;
	}
	escape[1] = '0' + (byte >> 6);
	escape[2] = '0' + (byte >> 3 & 7);
	escape[3] = '0' + (byte & 7);
	return 4;
}

size_t escaped_length(const char *text, size_t length, enum escaping escaping)
{
	size_t total = length;
	char escape[ESCAPE_MAX];
	for (size_t i = 0; escaping != ESCAPE_NOTHING && i < length; i++)
		if (needs_escape((const unsigned char *)text, length, i, escaping))
			total += spell(text[i], escape) - 1;
	return total;
}

void write_escaped(struct writer *writer, const char *text, size_t length, enum escaping escaping,
                   int width)
{
	size_t shown = escaped_length(text, length, escaping);
	if (shown == length) {
		write_aligned(writer, text, length, width);
		return;
	}
	if (width > 0)
		write_padding(writer, shown, width);
	for (size_t i = 0; i < length; i++) {
		char escape[ESCAPE_MAX];
		if (needs_escape((const unsigned char *)text, length, i, escaping))
			write_bytes(writer, escape, spell(text[i], escape));
		else
			write_bytes(writer, text + i, 1);
	}
	if (width < 0)
		write_padding(writer, shown, -width);
}

char *escape_controls(const char *text)
{
	size_t length = strlen(text);
	char *copy = xcalloc(escaped_length(text, length, ESCAPE_CONTROLS) + 1, 1), *end = copy;
	for (size_t i = 0; i < length; i++) {
		if (needs_escape((const unsigned char *)text, length, i, ESCAPE_CONTROLS))
			end += spell(text[i], end);
		else
			*end++ = text[i];
	}
	return copy;
}
