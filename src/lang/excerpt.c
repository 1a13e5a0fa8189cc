#include "lang/excerpt.h"

#include <ctype.h>
#include <string.h>

#include "lang/lang.h"

/* A long line is quoted this many bytes to each side of the error. */
#define EXCERPT_REACH 100

/* A place in a text that ends in a NUL. */
struct spot {
	const char *line, *at;
};

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static bool is_control(char byte)
{
	return ((uint8_t)byte < ' ' && byte != '\t') || byte == 0x7f;
}

static const char *find_line(const char *text, uint32_t number)
{
	for (; text && number > 1; number--)
		if ((text = strchr(text, '\n')))
			text++;
	return text;
}

static const char *skip_blanks_and_comments(const char *text)
{
	for (;;) {
		text += strspn(text, " \t");
		const char *end = strncmp(text, "/*", 2) == 0 ? strstr(text + 2, "*/") : NULL;
		if (!end || memchr(text, '\n', end - text))
			return text;
		text = end + 2;
	}
}

/* The preprocessor changes the spacing. Where it has changed more before the spot, the line is
 * shown as it came out, since that is what the error is about. */
static struct spot as_written(struct spot spot, struct position position)
{
	const char *line = find_line(position.source->written, position.line), *written = line;
	if (!line)
		return spot;
	for (const char *seen = spot.line; seen < spot.at; seen++) {
		if (isblank((uint8_t)*seen))
			continue;
		written = skip_blanks_and_comments(written);
		if (*written++ != *seen)
			return spot;
	}
	written = skip_blanks_and_comments(written);
	return *written == *spot.at || *spot.at == '\n' ? (struct spot){ line, written } : spot;
}

static size_t count_characters(const char *start, const char *end)
{
	size_t count = 0;
	for (; start < end; start++)
		count += !continues_character(*start);
	return count;
}

void excerpt_append(struct buffer *out, struct position position)
{
	const struct source *source = position.source;
	const char *at = source->text + position.offset;
	struct spot spot = as_written((struct spot){ at - (position.column - 1), at }, position);
	at = spot.at;
	buffer_printf(out, "%s:%u:%zu:\n", *source->name ? source->name : NAMELESS_SOURCE,
	              position.line, count_characters(spot.line, at) + 1);

	const char *start = at - spot.line < EXCERPT_REACH ? spot.line : at - EXCERPT_REACH;
	while (start < at && continues_character(*start))
		start++;
	const char *end = at;
	while (*end && *end != '\n' && *end != '\r' && end - at < EXCERPT_REACH)
		end++;
	while (end > at && continues_character(*end))
		end--;

	for (const char *p = start; p < end; p++)
		buffer_put_u8(out, is_control(*p) ? ' ' : *p);
	buffer_put_u8(out, '\n');
	for (const char *p = start; p < at; p++)
		if (!continues_character(*p))
			buffer_put_u8(out, *p == '\t' ? '\t' : ' ');
	buffer_put_u8(out, '^');
}
