/* The declarations of inlines and translators. */
#include <string.h>

#include "lang/declaration.h"

/* template: '=' assignment ';' */
static struct template *parse_template(struct parser *parser, struct template model)
{
	struct position start = expect(parser, TOKEN_ASSIGN).position;
	model.body = parse_assignment(parser);
	model.text_size = expect(parser, TOKEN_SEMICOLON).position.offset - start.offset;
	struct template *template = arena_memdup(&parser->compiler->arena, &model, sizeof model);
	if (!start.source->is_predefined)
		list_push(parser->compiler, &parser->compiler->templates, template);
	return template;
}

static void check_parameter_names(struct compiler *compiler, const parameter_list *parameters)
{
	vec_for_each(parameter, parameters)
		for (const struct parameter *other = parameters->items; other < parameter; other++)
			if (parameter->name && other->name &&
			    strcmp(parameter->name, other->name) == 0)
				fail(compiler, parameter->position, "D_DECL_IDRED",
				     "identifier redeclared: parameter %s", parameter->name);
}

void parse_inline(struct parser *parser, const struct declarator *declarator)
{
	struct compiler *compiler = parser->compiler;
	struct symbol symbol = { SYMBOL_INLINE, declarator->name, declarator->position,
		                 .type = declarator->type };
	object_type(compiler, symbol.type, symbol.name, symbol.position);
	check_parameter_names(compiler, &declarator->keys);
	symbol.template = parse_template(parser, (struct template){
							 .name = symbol.name,
							 .type = symbol.type,
							 .mismatch_tag = "D_OP_INCOMPAT",
							 .parameters = declarator->keys,
						 });
	symbol_declare(compiler, &symbol);
}

/* translator-member: name template */
static void parse_translator_member(struct parser *parser, struct translator *translator)
{
	struct compiler *compiler = parser->compiler;
	struct token name = expect_c_name(parser);
	struct member member;
	if (!type_find_member(translator->output, name.text, &member))
		fail(compiler, name.position, "D_XLATE_MEMB",
		     "translator member %s is not a member of %s", name.text,
		     translator->output->name);
	list_push(compiler, &translator->members,
	          parse_template(
			  parser,
			  (struct template){
				  .name = name.text,
				  .type = type_is_string(member.type) ? &type_string : member.type,
				  .mismatch_tag = "D_XLATE_INCOMPAT",
				  .parameters = { .items = &translator->input, .count = 1 },
			  }));
}

static void check_translator_types(struct compiler *compiler, const struct translator *translator,
                                   struct position position)
{
	const struct type *output = translator->output;
	if (!type_is_record(output) || type_is_incomplete(output))
		fail(compiler, position, "D_XLATE_SOU",
		     "translator output type must be a struct or union with members, not %s",
		     output->name);
	vec_for_each(other, &compiler->translators)
		if (type_equal((*other)->output, output) &&
		    type_equal((*other)->input.type, translator->input.type))
			fail(compiler, position, "D_XLATE_REDECL",
			     "translator from %s to %s has already been declared",
			     translator->input.type->name, output->name);
}

/* translator: 'translator' type-name '<' parameter '>' '{' { translator-member } '}' ';' */
void parse_translator(struct parser *parser)
{
	struct compiler *compiler = parser->compiler;
	struct translator *translator = arena_new(&compiler->arena, struct translator);
	struct position position = take(parser).position;
	translator->output = parse_type_name(parser);
	expect(parser, TOKEN_LESS);
	translator->input = parse_parameter(parser, 1);
	if (!translator->input.name)
		fail_syntax(parser);
	expect(parser, TOKEN_GREATER);
	expect(parser, TOKEN_OPEN_BRACE);
	check_translator_types(compiler, translator, position);
	while (!take_if(parser, TOKEN_CLOSE_BRACE))
		parse_translator_member(parser, translator);
	expect(parser, TOKEN_SEMICOLON);
	list_push(compiler, &compiler->translators, translator);
}
