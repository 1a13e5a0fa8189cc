/* Declarations. They take effect as they are read, because the grammar depends on which names are
 * types. */
#include "lang/declaration.h"

static void declare_typedef(struct compiler *compiler, const struct declarator *declarator)
{
	reject_keys(compiler, declarator);
	const struct symbol *earlier =
		symbol_find_declared(compiler, declarator->name, declarator->position);
	if (earlier && earlier->kind == SYMBOL_TYPE && type_equal(earlier->type, declarator->type))
		return;
	struct type type = *declarator->type;
	type.aliased = declarator->type;
	if (declarator->attributes.alignment)
		type.alignment = declarator->attributes.alignment;
	struct symbol symbol = { SYMBOL_TYPE, declarator->name, declarator->position,
		                 .type = type_alias(&compiler->arena, &type, declarator->name) };
	symbol_declare(compiler, &symbol);
}

static void check_variable_type(struct compiler *compiler, const struct declarator *declarator)
{
	const char *name = declarator->name;
	if (object_type(compiler, declarator->type, name, declarator->position)->size)
		return;
	if (declarator->has_zero_length)
		fail(compiler, declarator->position, "D_DECL_ARRSUB",
		     "the dimension of an array must be positive: %s", name);
	if (type_is_array(declarator->type))
		fail(compiler, declarator->position, "D_DECL_ARRNULL",
		     "array declaration requires array dimension or tuple signature: %s", name);
	fail(compiler, declarator->position, "D_DECL_VOIDOBJ", "cannot have empty object: %s",
	     name);
}

static void declare_variable(struct compiler *compiler, const struct declarator *declarator,
                             enum variable_scope scope)
{
	struct variable variable = {
		.name = declarator->name,
		.scope = scope,
		.type = declarator->type,
		.position = declarator->position,
	};
	if (declarator->keys.count && scope == SCOPE_CLAUSE)
		fail(compiler, variable.position, "D_DECL_LOCASSC",
		     "associative arrays may not be declared as local variables: %s",
		     variable.name);
	check_variable_type(compiler, declarator);
	vec_for_each(key, &declarator->keys)
		variable.keys.types[variable.keys.count++] = key->type;
	if (scope == SCOPE_GLOBAL)
		reject_redeclaration(compiler, variable.name, variable.position);
	variable_declare(compiler, &variable);
}

/* A header's functions and extern objects are of no use to a script, so they leave no trace. */
static void declare(struct compiler *compiler, const struct specifiers *specifiers,
                    const struct declarator *declarator)
{
	enum token_kind class = specifiers->storage_class;
	if (class == TOKEN_TYPEDEF)
		declare_typedef(compiler, declarator);
	else if (class == TOKEN_SELF || class == TOKEN_THIS)
		declare_variable(compiler, declarator,
		                 class == TOKEN_SELF ? SCOPE_THREAD : SCOPE_CLAUSE);
	else if (class == TOKEN_EXTERN || declarator->type->kind == TYPE_FUNCTION)
		return;
	else if (class == TOKEN_END)
		declare_variable(compiler, declarator, SCOPE_GLOBAL);
	else
		fail(compiler, specifiers->position, "D_DECL_BADCLASS",
		     "specified storage class not appropriate in D");
}

/* A note may name a predefined type, and some of those come with translators. */
static void refuse_outside_predefined(struct parser *parser)
{
	if (!parser->source->is_predefined)
		refuse_in_note(parser->compiler, peek(parser)->position);
}

/* declarators: declarator { ',' declarator } ';' | declarator function-body | declarator inline */
static void parse_declarators(struct parser *parser, const struct specifiers *specifiers)
{
	do {
		struct declarator declarator = parse_declarator(parser, specifiers, NAME_REQUIRED);
		if (specifiers->storage_class != TOKEN_TYPEDEF)
			refuse_outside_predefined(parser);
		bool is_function = declarator.type->kind == TYPE_FUNCTION;
		if (is_function && peek(parser)->kind == TOKEN_OPEN_BRACE) {
			skip_brackets(parser, TOKEN_OPEN_BRACE, TOKEN_CLOSE_BRACE);
			return;
		}
		if (specifiers->is_inline && !is_function) {
			if (specifiers->storage_class != TOKEN_END)
				fail(parser->compiler, specifiers->position, "D_DECL_BADCLASS",
				     "specified storage class not appropriate for an inline");
			parse_inline(parser, &declarator);
			return;
		}
		if (peek(parser)->kind != TOKEN_COMMA && peek(parser)->kind != TOKEN_SEMICOLON)
			fail_syntax(parser);
		declare(parser->compiler, specifiers, &declarator);
	} while (take_if(parser, TOKEN_COMMA));
	expect(parser, TOKEN_SEMICOLON);
}

/* declaration: translator | provider | specifiers ( declarators | ';' ) */
void parse_declaration(struct parser *parser)
{
	if (peek(parser)->kind == TOKEN_TRANSLATOR) {
		refuse_outside_predefined(parser);
		parse_translator(parser);
		return;
	}
	if (peek(parser)->kind == TOKEN_PROVIDER) {
		parse_provider(parser);
		return;
	}
	struct specifiers specifiers = parse_specifiers(parser, true);
	if (!take_if(parser, TOKEN_SEMICOLON))
		parse_declarators(parser, &specifiers);
	else if (!specifiers.has_tag)
		fail(parser->compiler, specifiers.position, "D_DECL_USELESS",
		     "useless declaration");
}
