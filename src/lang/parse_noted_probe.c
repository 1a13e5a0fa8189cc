/* A probe's parameters in a note. They may be spelt as a C or C++ programmer did, with names and
 * syntax that D does not have. */
#include <string.h>

#include "lang/declaration.h"

struct reading {
	struct parser *parser;
	size_t number;
	struct parameter parameter;
};

static void read_as_d(struct compiler *compiler, void *argument)
{
	struct reading *reading = argument;
	struct parser *parser = reading->parser;
	(void)compiler;
	parser->accepts_unknown_types = true;
	reading->parameter = parse_parameter(parser, reading->number);
	parser->accepts_unknown_types = false;
	if (peek(parser)->kind != TOKEN_COMMA && peek(parser)->kind != TOKEN_CLOSE_PAREN)
		fail_syntax(parser);
}

/* Takes all up to the next parameter, with each run of white space as one blank. */
static const char *take_spelling(struct parser *parser)
{
	VEC(char) text = { 0 };
	bool has_gap = false;
	for (int depth = 0; !strchr(";/\"'", *parser->next); parser->next++) {
		char c = *parser->next;
		if (depth <= 0 && (c == ',' || c == ')'))
			break;
		depth += (strchr("(<[", c) != NULL) - (strchr(")>]", c) != NULL);
		parser->line += c == '\n';
		if (has_gap && text.count && !isspace((uint8_t)c))
			list_push(parser->compiler, &text, ' ');
		has_gap = isspace((uint8_t)c);
		if (!has_gap)
			list_push(parser->compiler, &text, c);
	}
	if (!text.count)
		fail_syntax(parser);
	list_push(parser->compiler, &text, '\0');
	return text.items;
}

static struct parameter read_as_text(struct parser *parser)
{
	struct arena *arena = &parser->compiler->arena;
	struct position position = lexer_position(parser);
	const char *name = take_spelling(parser);
	bool is_pointer = name[strlen(name) - 1] == '*';
	return (struct parameter){ .type = is_pointer ? type_alias(arena, &type_void_pointer, name)
		                                      : type_record(arena, TYPE_STRUCT, name),
		                   .position = position };
}

static struct parameter parse_noted_parameter(struct parser *parser, size_t number)
{
	const struct parser before = *parser;
	struct reading reading = { parser, .number = number };
	if (attempt(parser->compiler, read_as_d, &reading) == 0)
		return reading.parameter;
	const char *reached = parser->next;
	*parser = before;
	struct parameter parameter = read_as_text(parser);
	/* If each parameter could run over all that follow, the time would be quadratic. */
	if (number > PARAMETERS_MAX || reached > parser->next + 1)
		fail_again(parser->compiler);
	return parameter;
}

static bool is_at_close(const struct parser *parser)
{
	return parser->next[strspn(parser->next, " \t\n")] == ')';
}

parameter_list parse_noted_parameters(struct parser *parser)
{
	parameter_list list = { 0 };
	for (bool goes_on = !is_at_close(parser); goes_on; goes_on = take_if(parser, TOKEN_COMMA)) {
		struct parameter parameter = parse_noted_parameter(parser, list.count + 1);
		check_note_memory(parser->compiler, parameter.position);
		if (list.count || parameter.type->kind != TYPE_VOID)
			list_push(parser->compiler, &list, parameter);
	}
	expect(parser, TOKEN_CLOSE_PAREN);
	return list;
}
