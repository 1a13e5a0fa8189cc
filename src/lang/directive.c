/* Lines that start with '#'. */
#include <string.h>

#include "base/suggest.h"
#include "lang/parser.h"

static void skip_line(struct parser *parser)
{
	parser->next = strchrnul(parser->next, '\n');
}

static void skip_blanks(struct parser *parser)
{
	do
		parser->next += strspn(parser->next, " \t\f\v");
	while (lexer_skip_comment(parser));
}

char *directive_word(struct parser *parser)
{
	skip_blanks(parser);
	const char *start = parser->next, *end = start;
	while (*end && !isspace((uint8_t)*end) && strncmp(end, "/*", 2) != 0)
		end++;
	refuse_lookalikes_until(parser, end);
	parser->next = end;
	return arena_strndup(&parser->compiler->arena, start, end - start);
}

/* option: name [ '=' value ] */
static void pragma_option(struct parser *parser, struct position position)
{
	struct compiler *compiler = parser->compiler;
	skip_blanks(parser);
	position = lexer_position(parser);
	char *name = directive_word(parser);
	if (!*name || *name == '=' || *directive_word(parser))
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
	const char *text = parser->next;
	int length = (int)strcspn(text, "\n");
	int quotes = length >= 2 && text[0] == '"' && text[length - 1] == '"';
	fail(parser->compiler, position, "D_PRAGERR", "#error: %.*s", length - 2 * quotes,
	     text + quotes);
}

static void pragma_ident(struct parser *parser, struct position position)
{
	(void)position;
	skip_line(parser);
}

static void follow_marker(struct parser *parser, const char *name)
{
	if (strcmp(name, *parser->main->name ? parser->main->name : NAMELESS_SOURCE) == 0) {
		parser->source = parser->main;
		return;
	}
	struct source *included = arena_new(&parser->compiler->arena, struct source);
	*included = *parser->main;
	included->name = name;
	included->written = NULL;
	included->includer = parser->main;
	parser->source = included;
}

/* line: number [ file ] { flag }, which is about the line after it */
static void pragma_line(struct parser *parser, struct position position)
{
	skip_blanks(parser);
	char *end;
	unsigned long number = strtoul(parser->next, &end, 10);
	if (!isdigit((uint8_t)*parser->next) || number > INT32_MAX)
		fail(parser->compiler, position, "D_PRAGMA_MALFORM",
		     "malformed #line: write #line NUMBER, or #line NUMBER \"FILE\"");
	parser->next = end;
	skip_blanks(parser);
	if (*parser->next == '"') {
		struct token file = { .position = position };
		lex_string(parser, &file);
		follow_marker(parser, file.text);
	}
	parser->line = (uint32_t)number - 1;
}

/* A library whose needs cannot be met is passed over, as dtrace does it. */
static void leave_unmet(struct parser *parser, struct position position, const char *kind,
                        const char *name)
{
	if (parser->source_kind != SOURCE_LIBRARY)
		fail(parser->compiler, position, "D_PRAGMA_DEPEND",
		     "program requires %s \"%s\", which is the kernel's, and dscope traces only "
		     "processes",
		     kind, name);
	parser->is_abandoned = true;
	parser->next += strlen(parser->next);
}

static void depend_on_library(struct parser *parser, struct position position, const char *name)
{
	struct compiler *compiler = parser->compiler;
	const struct lang_settings *settings = compiler->settings;
	if (parser->source_kind != SOURCE_LIBRARY)
		fail(compiler, position, "D_PRAGMA_DEPEND",
		     "main program may not explicitly depend on a library; -L reads all of a "
		     "directory's");
	switch (settings->need_library(settings->context, name, compiler->err)) {
	case LIBRARY_READ:
		return;
	case LIBRARY_PASSED_OVER:
		leave_unmet(parser, position, "library", name);
		return;
	case LIBRARY_MISSING:
		fail(compiler, position, "D_PRAGMA_DEPEND",
		     "library \"%s\" is in none of the library directories", name);
	case LIBRARY_CIRCULAR:
		fail(compiler, position, "D_PRAGMA_DEPEND",
		     "library \"%s\" depends on this one in turn", name);
	case LIBRARY_TOO_DEEP:
		fail(compiler, position, "D_PRAGMA_DEPEND",
		     "libraries depend on each other beyond the limit of %d levels",
		     LIBRARY_DEPTH_MAX);
	case LIBRARY_FAILED:
		fail_again(compiler);
	}
}

/* depends_on: ( "provider" | "module" | "library" ) name */
static void pragma_depends_on(struct parser *parser, struct position position)
{
	const struct lang_settings *settings = parser->compiler->settings;
	const char *kind = directive_word(parser), *name = directive_word(parser);
	if (!*name || *directive_word(parser))
		fail(parser->compiler, position, "D_PRAGMA_MALFORM",
		     "malformed #pragma: write #pragma D depends_on CLASS NAME");
	if (strcmp(kind, "library") == 0)
		depend_on_library(parser, position, name);
	else if (strcmp(kind, "module") != 0 && strcmp(kind, "provider") != 0)
		fail(parser->compiler, position, "D_PRAGMA_INVAL",
		     "invalid class %s: #pragma D depends_on takes provider, module or library",
		     kind);
	else if (*kind == 'm' ||
	         (settings->is_kernel_provider && settings->is_kernel_provider(name)))
		leave_unmet(parser, position, kind, name);
}

static const struct pragma {
	const char *name;
	void (*read)(struct parser *parser, struct position position);
	bool is_directive; /* it may also stand right after the '#' */
} pragmas[] = {
	{ "attributes", pragma_attributes, false },
	{ "binding", pragma_binding, false },
	{ "depends_on", pragma_depends_on, false },
	{ "error", pragma_error, true },
	{ "ident", pragma_ident, true },
	{ "line", pragma_line, true },
	{ "option", pragma_option, false },
};

static const struct pragma *find_pragma(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(pragmas); i++)
		if (strcmp(name, pragmas[i].name) == 0)
			return &pragmas[i];
	return NULL;
}

/* As in C, a pragma for some other program is ignored. */
static void read_pragma(struct parser *parser, struct position position)
{
	if (pragma_pack(parser, position))
		return;
	const char *name = directive_word(parser);
	if (!*name && !*parser->next)
		fail(parser->compiler, position, "D_SYNTAX",
		     "end-of-file encountered before end of control line");
	if (strcmp(name, "D") != 0)
		return;
	name = directive_word(parser);
	const struct pragma *pragma = find_pragma(name);
	if (pragma) {
		pragma->read(parser, position);
		return;
	}
	struct suggestion suggestion = { .typed = name };
	for (size_t i = 0; i < ARRAY_LENGTH(pragmas); i++)
		suggestion_offer(&suggestion, pragmas[i].name);
	fail(parser->compiler, position, "D_PRAGMA_INVAL", "invalid D pragma: %s%s", name,
	     suggestion_hint(&suggestion));
}

static void read_directive(struct parser *parser, struct position position)
{
	const char *name = directive_word(parser);
	const struct pragma *pragma = find_pragma(name);
	struct suggestion suggestion = { .typed = name };
	suggestion_offer(&suggestion, "pragma");
	parser->has_directive = true;
	if (strcmp(name, "pragma") == 0)
		read_pragma(parser, position);
	else if (pragma && pragma->is_directive)
		pragma->read(parser, position);
	else if (*name)
		fail(parser->compiler, position, "D_PRAGCTL_INVAL",
		     "invalid control directive: #%s%s", name,
		     *suggestion.best ? suggestion_hint(&suggestion)
		                      : "; -C runs the script through cpp, and a comment starts "
		                        "with /* or //");
}

void lex_directive(struct parser *parser)
{
	struct position position = lexer_position(parser);
	refuse_in_note(parser->compiler, position);
	if (*++parser->next != '!') {
		skip_blanks(parser);
		if (isdigit((uint8_t)*parser->next))
			pragma_line(parser, position);
		else
			read_directive(parser, position);
	}
	skip_line(parser);
}
