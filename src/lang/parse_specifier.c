/* The words at the start of a declaration or of a type name. */
#include "lang/declaration.h"
#include "lang/hint.h"

struct type_words {
	struct position position;
	enum token_kind base_keyword; /* TOKEN_NAME for a typedef name */
	const struct type *base;      /* NULL if there is none */
	unsigned shorts, longs, signeds, unsigneds;
};

const struct type *named_type(struct parser *parser, const struct token *token)
{
	if (token->kind != TOKEN_NAME)
		return NULL;
	return type_named(parser->compiler, token->text, token->position);
}

bool starts_type(struct parser *parser, const struct token *token)
{
	return token->role == ROLE_BASE_TYPE || token->role == ROLE_TYPE_MODIFIER ||
	       token->role == ROLE_QUALIFIER || named_type(parser, token);
}

void fail_unknown_type(struct compiler *compiler, const char *name, struct position position)
{
	fail(compiler, position, "D_SYNTAX",
	     "syntax error near \"%s\", which is not a known type%s", name,
	     hint_type(compiler, name));
}

void enter_declaration(struct parser *parser)
{
	if (++parser->declaration_depth > DECLARATION_DEPTH_MAX)
		fail(parser->compiler, peek(parser)->position, "D_SYNTAX",
		     "declaration is too complex: it is more than %d levels deep",
		     DECLARATION_DEPTH_MAX);
}

void leave_declaration(struct parser *parser)
{
	parser->declaration_depth--;
}

static unsigned modifier_count(const struct type_words *words)
{
	return words->shorts + words->longs + words->signeds + words->unsigneds;
}

static void parse_storage_class(struct parser *parser, struct specifiers *specifiers)
{
	struct token token = take(parser);
	if (specifiers->storage_class != TOKEN_END)
		fail(parser->compiler, token.position, "D_DECL_CLASS",
		     "only one storage class allowed in a declaration");
	specifiers->storage_class = token.kind;
}

static const struct type *parse_base_type(struct parser *parser, struct specifiers *specifiers)
{
	static const struct type *const by_keyword[TOKEN_KIND_COUNT] = {
		[TOKEN_VOID] = &type_void,   [TOKEN_CHAR] = &type_char,
		[TOKEN_INT] = &type_int,     [TOKEN_STRING] = &type_string,
		[TOKEN_FLOAT] = &type_float, [TOKEN_DOUBLE] = &type_double,
	};
	enum token_kind kind = peek(parser)->kind;
	if (kind != TOKEN_NAME && !by_keyword[kind])
		return parse_tagged(parser, specifiers);
	struct token token = take(parser);
	return kind == TOKEN_NAME ? named_type(parser, &token) : by_keyword[kind];
}

static void parse_modifier(struct parser *parser, struct type_words *words)
{
	enum token_kind kind = take(parser).kind;
	words->shorts += kind == TOKEN_SHORT;
	words->longs += kind == TOKEN_LONG;
	words->signeds += kind == TOKEN_SIGNED || kind == TOKEN_GNU_SIGNED;
	words->unsigneds += kind == TOKEN_UNSIGNED;
}

static void check_modifiers(struct compiler *compiler, const struct type_words *words)
{
	enum token_kind base = words->base ? words->base_keyword : TOKEN_INT;
	bool has_length = words->shorts || words->longs;
	struct position position = words->position;
	if (base == TOKEN_VOID)
		fail(compiler, position, "D_DECL_VOIDATTR",
		     "invalid type declaration: attributes may not be used with void type");
	if (base == TOKEN_CHAR && has_length)
		fail(compiler, position, "D_DECL_CHARATTR",
		     "invalid type declaration: short and long may not be used with char type");
	if (base != TOKEN_INT && base != TOKEN_CHAR)
		fail(compiler, position, has_length ? "D_DECL_LONGINT" : "D_DECL_SIGNINT",
		     "invalid type declaration: %s may not be used with %s",
		     has_length ? "short and long" : "signed and unsigned", words->base->name);
	if (words->shorts && words->longs)
		fail(compiler, position, "D_UNKNOWN",
		     "failed to resolve type short long: Unknown type name");
	if (words->shorts > 1 || words->longs > 2 || words->signeds + words->unsigneds > 1)
		fail(compiler, position, "D_DECL_COMBO", "invalid type combination");
}

static const struct type *specified_type(struct compiler *compiler, const struct type_words *words)
{
	static const struct type *const by_longs[][2] = {
		{ &type_int, &type_uint },
		{ &type_long, &type_ulong },
		{ &type_long_long, &type_ulong_long },
	};
	if (!modifier_count(words))
		return words->base ? words->base : &type_int;
	if (words->base_keyword == TOKEN_DOUBLE && words->longs == 1 && modifier_count(words) == 1)
		return &type_long_double;
	check_modifiers(compiler, words);
	if (words->base_keyword == TOKEN_CHAR)
		return words->unsigneds ? &type_uchar : &type_char;
	if (words->shorts)
		return words->unsigneds ? &type_ushort : &type_short;
	return by_longs[words->longs][words->unsigneds];
}

/* Takes a word of the type, if one is next. */
static bool parse_type_word(struct parser *parser, struct specifiers *specifiers,
                            struct type_words *words)
{
	const struct token *token = peek(parser);
	bool has_type = words->base || modifier_count(words);
	if (token->role == ROLE_BASE_TYPE || (!has_type && named_type(parser, token))) {
		if (words->base)
			fail(parser->compiler, token->position, "D_DECL_COMBO",
			     "invalid type combination%s",
			     specifiers->has_tag ? " (is a ';' missing before this?)" : "");
		words->base_keyword = token->kind;
		words->base = parse_base_type(parser, specifiers);
	} else if (!has_type && token->kind == TOKEN_NAME && parser->accepts_unknown_types) {
		words->base_keyword = TOKEN_NAME;
		words->base = type_record(&parser->compiler->arena, TYPE_STRUCT, take(parser).text);
	} else if (token->role == ROLE_TYPE_MODIFIER) {
		parse_modifier(parser, words);
	} else {
		return take_qualifier(parser, &specifiers->attributes);
	}
	return true;
}

/* specifiers: { storage-class | 'inline' | qualifier | modifier | base-type } */
struct specifiers parse_specifiers(struct parser *parser, bool may_have_class)
{
	struct specifiers specifiers = { .position = peek(parser)->position };
	struct type_words words = { .position = specifiers.position };
	enter_declaration(parser);
	for (;;) {
		if (may_have_class && peek(parser)->role == ROLE_STORAGE_CLASS)
			parse_storage_class(parser, &specifiers);
		else if (may_have_class && take_if(parser, TOKEN_INLINE))
			specifiers.is_inline = true;
		else if (!parse_type_word(parser, &specifiers, &words))
			break;
	}
	leave_declaration(parser);
	const struct token *next = peek(parser);
	specifiers.is_implicit = !words.base && !modifier_count(&words);
	if (next->position.offset == specifiers.position.offset) {
		if (next->kind == TOKEN_NAME)
			fail_unknown_type(parser->compiler, next->text, next->position);
		fail_syntax(parser);
	}
	specifiers.type = specified_type(parser->compiler, &words);
	return specifiers;
}
