/* Type names and declarations. They take effect as they are read, because the grammar depends on
 * which names are types. */
#include "lang/parser.h"

#define POINTER_LEVELS_MAX 32

struct specifiers {
	struct position position;
	enum token_kind storage_class; /* TOKEN_END if there is none */
	enum token_kind base_keyword;  /* TOKEN_NAME for a named type */
	const struct type *base;       /* NULL if there is none */
	unsigned shorts, longs, signeds, unsigneds;
};

const struct type *named_type(const struct token *token)
{
	return token->kind == TOKEN_NAME ? type_predefined(token->text) : NULL;
}

bool starts_type(const struct token *token)
{
	return token->role == ROLE_BASE_TYPE || token->role == ROLE_TYPE_MODIFIER ||
	       token->role == ROLE_QUALIFIER || named_type(token);
}

static bool has_modifier(const struct specifiers *specifiers)
{
	return specifiers->shorts || specifiers->longs || specifiers->signeds ||
	       specifiers->unsigneds;
}

static void parse_storage_class(struct parser *parser, struct specifiers *specifiers)
{
	struct token token = take(parser);
	if (specifiers->storage_class != TOKEN_END)
		fail(parser->compiler, token.position, "D_DECL_CLASS",
		     "only one storage class allowed in a declaration");
	if (token.kind != TOKEN_SELF && token.kind != TOKEN_THIS)
		fail(parser->compiler, token.position, "D_DECL_BADCLASS",
		     "specified storage class not appropriate in D");
	specifiers->storage_class = token.kind;
}

static void parse_base_type(struct parser *parser, struct specifiers *specifiers)
{
	struct token token = take(parser);
	if (specifiers->base)
		fail(parser->compiler, token.position, "D_DECL_COMBO", "invalid type combination");
	specifiers->base_keyword = token.kind;
	switch (token.kind) {
	case TOKEN_VOID:
		specifiers->base = &type_void;
		break;
	case TOKEN_CHAR:
		specifiers->base = &type_char;
		break;
	case TOKEN_INT:
		specifiers->base = &type_int;
		break;
	case TOKEN_STRING:
		specifiers->base = &type_string;
		break;
	default:
		specifiers->base = named_type(&token);
	}
}

static void parse_modifier(struct parser *parser, struct specifiers *specifiers)
{
	enum token_kind kind = take(parser).kind;
	specifiers->shorts += kind == TOKEN_SHORT;
	specifiers->longs += kind == TOKEN_LONG;
	specifiers->signeds += kind == TOKEN_SIGNED;
	specifiers->unsigneds += kind == TOKEN_UNSIGNED;
}

/* specifiers: { storage-class | qualifier | modifier | base-type } */
static struct specifiers parse_specifiers(struct parser *parser, bool may_have_class)
{
	struct specifiers specifiers = { .position = peek(parser)->position };
	for (;;) {
		const struct token *token = peek(parser);
		bool has_type = specifiers.base || has_modifier(&specifiers);
		if (token->role == ROLE_STORAGE_CLASS && may_have_class)
			parse_storage_class(parser, &specifiers);
		else if (token->role == ROLE_BASE_TYPE || (!has_type && named_type(token)))
			parse_base_type(parser, &specifiers);
		else if (token->role == ROLE_TYPE_MODIFIER)
			parse_modifier(parser, &specifiers);
		else if (token->role == ROLE_QUALIFIER)
			take(parser);
		else
			return specifiers;
	}
}

static void check_modifiers(struct compiler *compiler, const struct specifiers *specifiers)
{
	enum token_kind base = specifiers->base ? specifiers->base_keyword : TOKEN_INT;
	bool has_length = specifiers->shorts || specifiers->longs;
	struct position position = specifiers->position;
	if (base == TOKEN_VOID)
		fail(compiler, position, "D_DECL_VOIDATTR",
		     "invalid type declaration: attributes may not be used with void type");
	if (base == TOKEN_CHAR && has_length)
		fail(compiler, position, "D_DECL_CHARATTR",
		     "invalid type declaration: short and long may not be used with char type");
	if (base != TOKEN_INT && base != TOKEN_CHAR)
		fail(compiler, position, has_length ? "D_DECL_LONGINT" : "D_DECL_SIGNINT",
		     "invalid type declaration: %s may not be used with %s",
		     has_length ? "short and long" : "signed and unsigned", specifiers->base->name);
	if (specifiers->shorts && specifiers->longs)
		fail(compiler, position, "D_UNKNOWN",
		     "failed to resolve type short long: Unknown type name");
	if (specifiers->shorts > 1 || specifiers->longs > 2 ||
	    specifiers->signeds + specifiers->unsigneds > 1)
		fail(compiler, position, "D_DECL_COMBO", "invalid type combination");
}

static const struct type *specified_type(struct compiler *compiler,
                                         const struct specifiers *specifiers)
{
	static const struct type *const by_longs[][2] = {
		{ &type_int, &type_uint },
		{ &type_long, &type_ulong },
		{ &type_long_long, &type_ulong_long },
	};
	if (!has_modifier(specifiers))
		return specifiers->base ? specifiers->base : &type_int;
	check_modifiers(compiler, specifiers);
	if (specifiers->base_keyword == TOKEN_CHAR)
		return specifiers->unsigneds ? &type_uchar : &type_char;
	if (specifiers->shorts)
		return specifiers->unsigneds ? &type_ushort : &type_short;
	return by_longs[specifiers->longs][specifiers->unsigneds];
}

/* pointers: { '*' { qualifier } } */
static const struct type *parse_pointers(struct parser *parser, const struct type *type)
{
	for (unsigned levels = 0; peek(parser)->kind == TOKEN_STAR; levels++) {
		struct token star = take(parser);
		if (levels == POINTER_LEVELS_MAX)
			fail(parser->compiler, star.position, "D_SYNTAX",
			     "a type may have at most %d levels of pointers", POINTER_LEVELS_MAX);
		type = type_pointer_to(&parser->compiler->arena, type);
		while (peek(parser)->role == ROLE_QUALIFIER)
			take(parser);
	}
	return type;
}

/* type-name: specifiers pointers */
const struct type *parse_type_name(struct parser *parser)
{
	if (!starts_type(peek(parser)))
		fail_syntax(parser);
	struct specifiers specifiers = parse_specifiers(parser, false);
	return parse_pointers(parser, specified_type(parser->compiler, &specifiers));
}

/* key: type-name [ name ] */
static void parse_key(struct parser *parser, struct signature *keys)
{
	struct position position = peek(parser)->position;
	const struct type *type = parse_type_name(parser);
	take_if(parser, TOKEN_NAME);
	if (type->kind == TYPE_VOID)
		fail(parser->compiler, position, "D_DECL_PROTO_TYPE",
		     "array prototype may not use parameter of type void: parameter #%zu",
		     keys->count + 1);
	if (keys->count == TUPLE_KEYS_MAX)
		fail(parser->compiler, position, "D_PROTO_LEN", "an array may have at most %d keys",
		     TUPLE_KEYS_MAX);
	keys->types[keys->count++] = type;
}

/* signature: '[' key { ',' key } ']', after its '[' */
static void parse_signature(struct parser *parser, struct variable *variable)
{
	struct compiler *compiler = parser->compiler;
	const struct token *first = peek(parser);
	if (first->kind == TOKEN_CLOSE_BRACKET)
		fail(compiler, first->position, "D_DECL_ARRNULL",
		     "array declaration requires array dimension or tuple signature: %s",
		     variable->name);
	if (!starts_type(first))
		fail(compiler, first->position, TAG_UNSUPPORTED,
		     "dscope does not support arrays of a fixed size; declare %s[int]",
		     variable->name);
	if (variable->scope == SCOPE_CLAUSE)
		fail(compiler, variable->position, "D_DECL_LOCASSC",
		     "associative arrays may not be declared as local variables: %s",
		     variable->name);
	do
		parse_key(parser, &variable->keys);
	while (take_if(parser, TOKEN_COMMA));
	expect(parser, TOKEN_CLOSE_BRACKET);
}

/* declarator: pointers name [ signature ] */
static void parse_declarator(struct parser *parser, const struct type *base,
                             enum variable_scope scope)
{
	struct variable variable = { .scope = scope, .type = parse_pointers(parser, base) };
	if (peek(parser)->kind != TOKEN_OPEN_PAREN) {
		struct token name = expect(parser, TOKEN_NAME);
		variable.name = name.text;
		variable.position = name.position;
	}
	if (!variable.name || peek(parser)->kind == TOKEN_OPEN_PAREN)
		fail(parser->compiler, peek(parser)->position, TAG_UNSUPPORTED,
		     "dscope does not support functions or parentheses in a declaration");
	if (take_if(parser, TOKEN_OPEN_BRACKET))
		parse_signature(parser, &variable);
	if (variable.type->kind == TYPE_VOID)
		fail(parser->compiler, variable.position, "D_DECL_VOIDOBJ",
		     "cannot have void object: %s", variable.name);
	variable_declare(parser->compiler, &variable);
}

/* declaration: specifiers declarator { ',' declarator } ';' */
void parse_declaration(struct parser *parser)
{
	if (!starts_type(peek(parser)) && peek(parser)->role != ROLE_STORAGE_CLASS)
		fail_syntax(parser);
	struct specifiers specifiers = parse_specifiers(parser, true);
	const struct type *base = specified_type(parser->compiler, &specifiers);
	if (peek(parser)->kind == TOKEN_SEMICOLON)
		fail(parser->compiler, specifiers.position, "D_DECL_USELESS",
		     "useless declaration");

	enum variable_scope scope = SCOPE_GLOBAL;
	if (specifiers.storage_class != TOKEN_END)
		scope = specifiers.storage_class == TOKEN_SELF ? SCOPE_THREAD : SCOPE_CLAUSE;
	do
		parse_declarator(parser, base, scope);
	while (take_if(parser, TOKEN_COMMA));
	expect(parser, TOKEN_SEMICOLON);
}
