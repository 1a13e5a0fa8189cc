/* #pragma pack, which limits the alignment of the members that are declared after it. */
#include <string.h>

#include "lang/parser.h"

#define PACKING_MAX 16

static bool skip_text(struct parser *parser, const char *text)
{
	parser->next += strspn(parser->next, " \t");
	bool is_next = strncmp(parser->next, text, strlen(text)) == 0;
	if (is_next)
		parser->next += strlen(text);
	return is_next;
}

/* 0 if no number is next. */
static unsigned long read_packing(struct parser *parser)
{
	parser->next += strspn(parser->next, " \t");
	const char *digits = parser->next;
	parser->next += strspn(digits, "0123456789");
	return parser->next == digits ? 0 : strtoul(digits, NULL, 10);
}

/* pack: 'pack' '(' [ number | 'push' [ ',' number ] | 'pop' ] ')' */
bool pragma_pack(struct parser *parser, struct position position)
{
	struct compiler *compiler = parser->compiler;
	if (!skip_text(parser, "pack") || !skip_text(parser, "("))
		return false;
	unsigned long packing = compiler->packing;
	if (skip_text(parser, "pop")) {
		if (compiler->outer_packings.count)
			packing = compiler->outer_packings.items[--compiler->outer_packings.count];
	} else if (skip_text(parser, "push")) {
		list_push(compiler, &compiler->outer_packings, compiler->packing);
		if (skip_text(parser, ","))
			packing = read_packing(parser);
	} else {
		packing = read_packing(parser);
	}
	if (!skip_text(parser, ")") || packing > PACKING_MAX || (packing & (packing - 1)))
		fail(compiler, position, "D_PRAGMA_MALFORM",
		     "malformed #pragma pack: write (), (N), (push), (push, N) or (pop), where N "
		     "is "
		     "1, 2, 4, 8 or 16");
	compiler->packing = packing;
	return true;
}
