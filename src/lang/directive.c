/* Lines that start with '#'. */
#include <string.h>

#include "lang/parser.h"

static void skip_line(struct parser *parser)
{
	parser->next = strchrnul(parser->next, '\n');
}

static void skip_blanks(struct parser *parser)
{
	do
		parser->next += strspn(parser->next, " \t\r\f\v");
	while (lexer_skip_comment(parser));
}

/* "" at the end of the line. */
static char *read_word(struct parser *parser)
{
	skip_blanks(parser);
	const char *start = parser->next;
	while (*parser->next && !isspace((uint8_t)*parser->next) &&
	       strncmp(parser->next, "/*", 2) != 0)
		parser->next++;
	return arena_strndup(&parser->compiler->arena, start, parser->next - start);
}

/* option: name [ '=' value ] */
static void pragma_option(struct parser *parser)
{
	struct compiler *compiler = parser->compiler;
	skip_blanks(parser);
	struct position position = lexer_position(parser);
	char *name = read_word(parser);
	if (!*name || *name == '=' || *read_word(parser))
		fail(compiler, position, "D_PRAGMA_MALFORM",
		     "malformed #pragma: write #pragma D option name or name=value, without "
		     "spaces");
	char *value = strchr(name, '=');
	if (value)
		*value++ = '\0';

	const struct lang_settings *settings = compiler->settings;
	struct error refusal;
	if (settings->set_option &&
	    settings->set_option(settings->context, name, value, &refusal) < 0)
		fail(compiler, position, "D_PRAGMA_OPTSET", "failed to set option '%s': %s", name,
		     refusal.message);
}

static _Noreturn void pragma_error(struct parser *parser, struct position position)
{
	skip_blanks(parser);
	fail(parser->compiler, position, "D_PRAGERR", "#error: %.*s",
	     (int)strcspn(parser->next, "\r\n"), parser->next);
}

static void pragma_d(struct parser *parser, struct position position)
{
	const char *name = read_word(parser);
	if (strcmp(name, "option") == 0)
		pragma_option(parser);
	else if (strcmp(name, "error") == 0)
		pragma_error(parser, position);
	else if (strcmp(name, "attributes") == 0 || strcmp(name, "binding") == 0 ||
	         strcmp(name, "depends_on") == 0)
		fail(parser->compiler, position, TAG_UNSUPPORTED,
		     "dscope does not support #pragma D %s", name);
	else if (strcmp(name, "ident") != 0)
		fail(parser->compiler, position, "D_PRAGMA_INVAL", "invalid D pragma: %s", name);
}

void lex_directive(struct parser *parser)
{
	struct position position = lexer_position(parser);
	parser->next++;
	if (*parser->next == '!') {
		skip_line(parser);
		return;
	}
	parser->has_directive = true;
	const char *name = read_word(parser);
	if (strcmp(name, "pragma") == 0) {
		/* As in C, a pragma for some other program is ignored. */
		if (strcmp(read_word(parser), "D") == 0)
			pragma_d(parser, position);
	} else if (strcmp(name, "error") == 0) {
		pragma_error(parser, position);
	} else if (*name && strcmp(name, "ident") != 0) {
		fail(parser->compiler, position, "D_PRAGCTL_INVAL",
		     "invalid control directive: #%s (the script does not go through cpp)", name);
	}
	skip_line(parser);
}
