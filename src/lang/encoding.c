/* What editors, word processors and web pages make of a script. */
#include <string.h>

#include "lang/parser.h"

#define BYTE_ORDER_MARK "\ufeff"
#define DOS_END_OF_FILE '\x1a'

#define DOUBLE_QUOTE "typographic quotation mark; write a plain \""
#define SINGLE_QUOTE "typographic quotation mark; write a plain '"
#define DASH "typographic dash; write a plain -"
#define NO_BREAK "no-break space; write a plain space"

/* The last few are single bytes of Windows-1252 and Latin-1. */
static const struct {
	const char *first, *last, *complaint;
} lookalikes[] = {
	{ "\u201c", "\u201f", DOUBLE_QUOTE },
	{ "\u00ab", "\u00ab", DOUBLE_QUOTE },
	{ "\u00bb", "\u00bb", DOUBLE_QUOTE },
	{ "\u2018", "\u201b", SINGLE_QUOTE },
	{ "\u00b4", "\u00b4", SINGLE_QUOTE },
	{ "\u00a0", "\u00a0", NO_BREAK },
	{ "\u202f", "\u202f", NO_BREAK },
	{ "\u2000", "\u200a", "typographic space; write a plain space" },
	{ "\u3000", "\u3000", "full-width space; write a plain space" },
	{ "\u200b", "\u200d", "invisible zero-width character; delete it" },
	{ BYTE_ORDER_MARK, BYTE_ORDER_MARK, "invisible byte order mark; delete it" },
	{ "\u2010", "\u2015", DASH },
	{ "\u2212", "\u2212", DASH },
	{ "\u2026", "\u2026", "typographic ellipsis; write three plain dots" },
	{ "\uff01", "\uff5e", "full-width character; write the ASCII one" },
	{ "\x1b", "\x1b", "escape sequence, such as a terminal's colour code; delete it" },
	{ "\x93", "\x94", DOUBLE_QUOTE },
	{ "\x91", "\x92", SINGLE_QUOTE },
	{ "\x96", "\x97", DASH },
	{ "\xa0", "\xa0", NO_BREAK },
};

void refuse_lookalike(struct parser *parser, const char *at)
{
	struct position position = lexer_position(parser);
	position.column += at - parser->next;
	position.offset += at - parser->next;
	for (size_t i = 0; i < ARRAY_LENGTH(lookalikes); i++) {
		size_t length = strlen(lookalikes[i].first);
		if (strncmp(at, lookalikes[i].first, length) >= 0 &&
		    strncmp(at, lookalikes[i].last, length) <= 0)
			fail(parser->compiler, position, "D_SYNTAX", "%s", lookalikes[i].complaint);
	}
}

void refuse_lookalikes_until(struct parser *parser, const char *end)
{
	for (const char *at = parser->next; at < end; at++)
		if (at == parser->next || (uint8_t)at[-1] < 0x80 || (uint8_t)*at >= 0xc0)
			refuse_lookalike(parser, at);
}

const char *source_flaw(const char *text, size_t size)
{
	if (size > SOURCE_SIZE_MAX)
		return "the script is larger than the limit of " SOURCE_SIZE_MAX_TEXT;
	if (size >= 4 && (!memcmp(text, "\xff\xfe\0\0", 4) || !memcmp(text, "\0\0\xfe\xff", 4)))
		return "the script is in UTF-32; save it as UTF-8";
	if (size >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2)))
		return "the script is in UTF-16; save it as UTF-8";
	if (size >= 5 && !memcmp(text, "{\\rtf", 5))
		return "the script is in Rich Text Format; save it as plain text";
	if (size && memchr(text, '\0', size))
		return "NUL byte: the script is a binary file or in UTF-16, and must be UTF-8 text";
	return NULL;
}

size_t source_clean(char *text, size_t size)
{
	size_t mark = strlen(BYTE_ORDER_MARK), from = 0, kept = 0;
	if (size > SOURCE_SIZE_MAX)
		return size;
	while (size - from >= mark && memcmp(text + from, BYTE_ORDER_MARK, mark) == 0)
		from += mark;
	if (size > from && text[size - 1] == DOS_END_OF_FILE)
		size--;
	while (from < size) {
		size_t end = from;
		while (end < size && text[end] == '\r')
			end++;
		/* CRs before an LF are part of that line ending; any others each end a line. */
		if (end == from)
			text[kept++] = text[end++];
		else if (end == size || text[end] != '\n')
			for (; from < end; from++)
				text[kept++] = '\n';
		from = end;
	}
	text[kept] = '\0';
	return kept;
}
