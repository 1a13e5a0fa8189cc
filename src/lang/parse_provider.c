/* Provider blocks, which describe the static probes of a program. */
#include <string.h>

#include "lang/declaration.h"

/* As in C, an array or a function is passed as a pointer. */
static parameter_list parse_probe_parameters(struct parser *parser)
{
	struct arena *arena = &parser->compiler->arena;
	expect(parser, TOKEN_OPEN_PAREN);
	parameter_list list = parser->compiler->is_note ? parse_noted_parameters(parser)
	                                                : parse_parameters(parser, false);
	vec_for_each(parameter, &list) {
		if (type_is_array(parameter->type))
			parameter->type = type_pointer_to(arena, parameter->type->element);
		else if (parameter->type->kind == TYPE_FUNCTION)
			parameter->type = type_pointer_to(arena, parameter->type);
	}
	return list;
}

/* An argument comes from the parameter of its name or, without one, from that in its place. */
static unsigned source_of(struct compiler *compiler, const struct declared_probe *probe,
                          const struct parameter *argument, size_t index)
{
	if (!argument->name && index < probe->parameter_count)
		return index;
	for (size_t i = 0; argument->name && probe->parameters && i < probe->parameter_count; i++)
		if (probe->parameters[i].name &&
		    strcmp(probe->parameters[i].name, argument->name) == 0)
			return i;
	fail(compiler, argument->position, "D_DECL_PROTO_NAME",
	     "argument #%zu of probe %s must have the name of one of its parameters", index + 1,
	     probe->name);
}

/* A program that made its probes without D may have named one with a keyword. */
static struct token take_name(struct parser *parser)
{
	const struct token *token = peek(parser);
	bool is_word = token->kind != TOKEN_END &&
	               is_name_character(parser->source->text[token->position.offset]);
	return parser->compiler->is_note && is_word && token->kind != TOKEN_NUMBER && token->text
	               ? take(parser)
	               : expect(parser, TOKEN_NAME);
}

/* probe: 'probe' name '(' parameters [ ':' '(' parameters ] ';' */
static struct declared_probe parse_probe(struct parser *parser)
{
	struct compiler *compiler = parser->compiler;
	if (peek(parser)->kind != TOKEN_NAME || strcmp(peek(parser)->text, "probe") != 0)
		fail_syntax(parser);
	take(parser);
	struct token name = take_name(parser);
	parameter_list parameters = parse_probe_parameters(parser);
	bool is_translated = take_if(parser, TOKEN_COLON);
	parameter_list arguments = is_translated ? parse_probe_parameters(parser) : parameters;
	expect(parser, TOKEN_SEMICOLON);

	unsigned *sources = arena_alloc(&compiler->arena, arguments.count * sizeof *sources);
	struct declared_probe probe = {
		.name = name.text,
		.position = name.position,
		.parameters = parameters.items,
		.parameter_count = parameters.count,
		.arguments = arguments.items,
		.argument_count = arguments.count,
		.sources = sources,
	};
	vec_for_each(argument, &arguments) {
		size_t i = argument - arguments.items;
		sources[i] = is_translated ? source_of(compiler, &probe, argument, i) : i;
	}
	return probe;
}

static void check_provider_name(struct compiler *compiler, struct token name)
{
	size_t length = strlen(name.text);
	if (length > PROVIDER_NAME_MAX)
		fail(compiler, name.position, "D_PROV_BADNAME",
		     "provider name may not exceed %d characters: %s", PROVIDER_NAME_MAX,
		     name.text);
	if (isdigit((uint8_t)name.text[length - 1]))
		fail(compiler, name.position, "D_PROV_BADNAME",
		     "provider name may not end with a digit, since a process id follows it: %s",
		     name.text);
}

/* provider: 'provider' name '{' { probe } '}' ';' */
void parse_provider(struct parser *parser)
{
	struct compiler *compiler = parser->compiler;
	take(parser);
	struct token name = take_name(parser);
	if (!compiler->is_note)
		check_provider_name(compiler, name);
	expect(parser, TOKEN_OPEN_BRACE);
	VEC(struct declared_probe) probes = { 0 };
	while (!take_if(parser, TOKEN_CLOSE_BRACE)) {
		struct declared_probe probe = parse_probe(parser);
		vec_for_each(other, &probes)
			if (strcmp(other->name, probe.name) == 0)
				fail(compiler, probe.position, "D_DECL_IDRED",
				     "probe redeclared: %s is declared on line %u", probe.name,
				     other->position.line);
		if (probes.count == PROVIDER_PROBES_MAX)
			fail(compiler, probe.position, "D_SYNTAX",
			     "a provider may have at most %d probes", PROVIDER_PROBES_MAX);
		list_push(compiler, &probes, probe);
	}
	expect(parser, TOKEN_SEMICOLON);
	list_push(
		compiler, &compiler->providers,
		(struct declared_provider){ name.text, name.position, probes.items, probes.count });
}
