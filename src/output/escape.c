#include "output/escape.h"

#include "base/alloc.h"

#define ESCAPE_MAX 4

/* The length of the well-formed UTF-8 sequence at `text`, unless it is one of Unicode's second
 * block of control characters; else 0. Some terminals obey those as lone bytes, too. */
static size_t character_length(const unsigned char *text, size_t left)
{
	static const uint32_t least[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	if (text[0] < 0xc0 || text[0] > 0xf4)
		return 0;
	size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
	uint32_t code = text[0] & (0x7f >> length);
	for (size_t i = 1; i < length; i++) {
		if (i == left || (text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	bool is_surrogate = code >= 0xd800 && code < 0xe000;
	return code >= least[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

/* How many bytes of the next character are shown as they are: all, or none. */
static size_t plain_length(const char *text, size_t left, enum escaping escaping)
{
	unsigned char byte = *text;
	if (byte < ' ' || byte == 0x7f)
		return escaping == ESCAPE_TERMINAL && (byte == '\n' || byte == '\t');
	if (escaping == ESCAPE_LIKE_C)
		return byte < 0x80 && byte != '"' && byte != '\\';
	return byte < 0x80 ? 1 : character_length((const unsigned char *)text, left);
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

/* Moves `*text` past a character, or a byte that is none, and returns the length of its spelling.
 */
static size_t show_next(const char **text, const char *end, enum escaping escaping,
                        char shown[ESCAPE_MAX])
{
	size_t length = plain_length(*text, end - *text, escaping);
	if (!length)
		return spell(*(*text)++, shown);
	for (size_t i = 0; i < length; i++)
		shown[i] = *(*text)++;
	return length;
}

size_t escaped_length(const char *text, size_t length, enum escaping escaping)
{
	if (escaping == ESCAPE_NOTHING)
		return length;
	size_t total = 0;
	char shown[ESCAPE_MAX];
	for (const char *end = text + length; text < end;)
		total += show_next(&text, end, escaping, shown);
	return total;
}

void write_escaped(struct writer *writer, const char *text, size_t length, enum escaping escaping,
                   int width)
{
	size_t total = escaped_length(text, length, escaping);
	if (total == length) {
		write_aligned(writer, text, length, width);
		return;
	}
	if (width > 0)
		write_padding(writer, total, width);
	char shown[ESCAPE_MAX];
	for (const char *end = text + length; text < end;)
		write_in_parts(writer, shown, show_next(&text, end, escaping, shown));
	if (width < 0)
		write_padding(writer, total, -width);
}

char *escape_controls(const char *text)
{
	size_t length = strlen(text);
	char *copy = xcalloc(escaped_length(text, length, ESCAPE_CONTROLS) + 1, 1), *next = copy;
	for (const char *end = text + length; text < end;)
		next += show_next(&text, end, ESCAPE_CONTROLS, next);
	return copy;
}
