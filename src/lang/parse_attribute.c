/* What the system's headers add to C's declarations. */
#include <string.h>

#include "lang/check.h"
#include "lang/declaration.h"

#define ALIGNMENT_DEFAULT 16
#define ALIGNMENT_MAX 4096

void skip_brackets(struct parser *parser, enum token_kind open, enum token_kind close)
{
	expect(parser, open);
	for (size_t depth = 1; depth;) {
		if (peek(parser)->kind == TOKEN_END)
			fail_syntax(parser);
		enum token_kind kind = take(parser).kind;
		if (kind == open)
			depth++;
		else if (kind == close)
			depth--;
	}
}

/* Whether the token is `word` or `__word__`. */
static bool is_word(const struct token *token, const char *word)
{
	if (token->kind != TOKEN_NAME)
		return false;
	const char *text = token->text + strspn(token->text, "_");
	size_t length = strlen(word);
	return strncmp(text, word, length) == 0 && !text[length + strspn(text + length, "_")];
}

/* alignment: [ '(' constant ')' ] */
static uint32_t parse_alignment(struct parser *parser)
{
	if (!take_if(parser, TOKEN_OPEN_PAREN))
		return ALIGNMENT_DEFAULT;
	const struct node *node = check_constant(parser->compiler, parse_conditional(parser));
	if (node->kind != NODE_INTEGER || __builtin_popcountll(node->value) != 1 ||
	    node->value > ALIGNMENT_MAX)
		fail(parser->compiler, node->position, "D_SYNTAX",
		     "an alignment or a vector's size must be a power of 2, up to %d",
		     ALIGNMENT_MAX);
	expect(parser, TOKEN_CLOSE_PAREN);
	return node->value;
}

/* mode: '(' name ')' */
static uint32_t parse_mode(struct parser *parser)
{
	static const struct {
		const char *name;
		uint32_t size;
	} modes[] = {
		{ "QI", 1 }, { "byte", 1 }, { "HI", 2 },      { "SI", 4 },
		{ "DI", 8 }, { "word", 8 }, { "pointer", 8 },
	};
	expect(parser, TOKEN_OPEN_PAREN);
	struct token name = expect(parser, TOKEN_NAME);
	expect(parser, TOKEN_CLOSE_PAREN);
	for (size_t i = 0; i < ARRAY_LENGTH(modes); i++)
		if (is_word(&name, modes[i].name))
			return modes[i].size;
	fail(parser->compiler, name.position, TAG_UNSUPPORTED, "D has no type of mode %s",
	     name.text);
}

/* attribute: word [ '(' arguments ')' ] */
static void parse_attribute(struct parser *parser, struct attributes *attributes)
{
	if (peek(parser)->kind == TOKEN_END)
		fail_syntax(parser);
	struct token name = take(parser);
	if (is_word(&name, "packed"))
		attributes->is_packed = true;
	else if (is_word(&name, "aligned"))
		attributes->alignment = parse_alignment(parser);
	else if (is_word(&name, "mode"))
		attributes->integer_size = parse_mode(parser);
	else if (is_word(&name, "vector_size"))
		attributes->vector_size = parse_alignment(parser);
	else if (peek(parser)->kind == TOKEN_OPEN_PAREN)
		skip_brackets(parser, TOKEN_OPEN_PAREN, TOKEN_CLOSE_PAREN);
}

/* attributes: { '__attribute__' '(' '(' { attribute | ',' } ')' ')' | '__asm__' '(' text ')' } */
void parse_attributes(struct parser *parser, struct attributes *attributes)
{
	for (;;) {
		if (take_if(parser, TOKEN_GNU_ASM))
			skip_brackets(parser, TOKEN_OPEN_PAREN, TOKEN_CLOSE_PAREN);
		if (!take_if(parser, TOKEN_GNU_ATTRIBUTE))
			return;
		expect(parser, TOKEN_OPEN_PAREN);
		expect(parser, TOKEN_OPEN_PAREN);
		while (!take_if(parser, TOKEN_CLOSE_PAREN))
			if (!take_if(parser, TOKEN_COMMA))
				parse_attribute(parser, attributes);
		expect(parser, TOKEN_CLOSE_PAREN);
	}
}

bool take_qualifier(struct parser *parser, struct attributes *attributes)
{
	if (peek(parser)->role != ROLE_QUALIFIER)
		return false;
	if (peek(parser)->kind == TOKEN_GNU_ATTRIBUTE)
		parse_attributes(parser, attributes);
	else
		take(parser);
	return true;
}

static const struct type *resize_integer(const struct type *type,
                                         const struct attributes *attributes)
{
	static const struct type *const by_size[][2] = {
		[1] = { &type_uchar, &type_char },
		[2] = { &type_ushort, &type_short },
		[4] = { &type_uint, &type_int },
		[8] = { &type_ulong, &type_long },
	};
	if (!attributes->integer_size || !type_is_integer(type))
		return type;
	return by_size[attributes->integer_size][type->is_signed];
}

/* A vector becomes an array with a vector's alignment. */
const struct type *apply_attributes(struct arena *arena, const struct type *type,
                                    const struct attributes *attributes)
{
	type = resize_integer(type, attributes);
	if (attributes->vector_size <= type->size ||
	    !(type_is_integer(type) || type_is_float(type)))
		return type;
	struct type vector = *type_array_of(arena, type, attributes->vector_size / type->size);
	vector.alignment = vector.size;
	return type_alias(arena, &vector, vector.name);
}
