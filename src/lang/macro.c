/* $1, $$1, $target and their kin. */
#include <string.h>
#include <unistd.h>

#include "base/suggest.h"
#include "lang/parser.h"

struct macro {
	const char *name;
	size_t length;
	bool wants_string; /* it has two dollar signs */
};

/* Whether `text` starts with a macro. */
static bool macro_at(const char *text, struct macro *macro)
{
	if (text[0] != '$')
		return false;
	macro->wants_string = text[1] == '$';
	macro->name = text + 1 + macro->wants_string;
	macro->length = strspn(macro->name, "0123456789");
	if (!macro->length)
		macro->length = skip_name(macro->name) - macro->name;
	return macro->length > 0;
}

static const char *argument_text(struct compiler *compiler, const char *digits, bool wants_string,
                                 struct position position)
{
	const struct lang_settings *settings = compiler->settings;
	size_t index = strtoul(digits, NULL, 10);
	if (index < settings->argument_count) {
		compiler->arguments_used[index] = true;
		return settings->arguments[index];
	}
	if (!settings->default_arguments)
		fail(compiler, position, "D_MACRO_UNDEF", "macro argument $%s is not defined",
		     digits);
	return wants_string ? "" : "0";
}

static long variable_value(struct compiler *compiler, const char *name, struct position position)
{
	const struct {
		const char *name;
		long value;
	} variables[] = {
		{ "target", compiler->settings->target },
		{ "pid", getpid() },
		{ "ppid", getppid() },
		{ "pgid", getpgrp() },
		{ "sid", getsid(0) },
		{ "uid", getuid() },
		{ "euid", geteuid() },
		{ "gid", getgid() },
		{ "egid", getegid() },
	};
	if (strcmp(name, "target") == 0 && !compiler->settings->target)
		fail(compiler, position, "D_MACRO_UNDEF",
		     "$target names no process: start one with -c, or attach to one with -p; --all "
		     "has no $target");
	struct suggestion suggestion = { .typed = arena_printf(&compiler->arena, "$%s", name) };
	for (size_t i = 0; i < ARRAY_LENGTH(variables); i++) {
		if (strcmp(variables[i].name, name) == 0)
			return variables[i].value;
		suggestion_offer(&suggestion,
		                 arena_printf(&compiler->arena, "$%s", variables[i].name));
	}
	fail(compiler, position, "D_MACRO_UNDEF", "macro variable $%s is not defined%s", name,
	     suggestion_hint(&suggestion));
}

static const char *macro_text(struct compiler *compiler, struct macro macro,
                              struct position position)
{
	const char *name = arena_strndup(&compiler->arena, macro.name, macro.length);
	if (isdigit((uint8_t)name[0]))
		return argument_text(compiler, name, macro.wants_string, position);
	return arena_printf(&compiler->arena, "%ld", variable_value(compiler, name, position));
}

static bool read_signed_integer(struct compiler *compiler, const char *text, struct token *token)
{
	const char *digits = text + (*text == '-' || *text == '+');
	bool is_hex = digits[0] == '0' && tolower((uint8_t)digits[1]) == 'x';
	const char *end =
		digits + strspn(digits, is_hex ? "xX0123456789abcdefABCDEF" : "0123456789");
	if (end == digits || end[strspn(end, "uUlL")])
		return false;
	if (*read_integer(compiler, digits, "D_MACRO_OFLOW", token))
		return false;
	if (*text == '-')
		token->value = type_wrap(token->type, -token->value);
	return true;
}

static const char *without_quotes(struct arena *arena, const char *text)
{
	size_t length = strlen(text);
	if (length >= 2 && text[0] == '"' && text[length - 1] == '"')
		return arena_strndup(arena, text + 1, length - 2);
	return arena_strdup(arena, text);
}

/* With one dollar sign, the text is an integer or a name if it looks like one. */
bool lex_macro(struct parser *parser, struct token *token)
{
	struct compiler *compiler = parser->compiler;
	struct macro macro;
	if (!macro_at(parser->next, &macro))
		return false;
	parser->next = macro.name + macro.length;
	const char *text = macro_text(compiler, macro, token->position);
	if (!macro.wants_string && read_signed_integer(compiler, text, token))
		return true;
	if (!macro.wants_string && *text && !isdigit((uint8_t)*text) && !*skip_name(text)) {
		lexer_classify_name(token, arena_strdup(&compiler->arena, text));
	} else {
		token->kind = TOKEN_TEXT;
		token->text = without_quotes(&compiler->arena, text);
	}
	return true;
}

char *expand_macros(struct compiler *compiler, const char *text, struct position position)
{
	VEC(char) expanded = { 0 };
	while (*text) {
		struct macro macro;
		if (!macro_at(text, &macro)) {
			list_push(compiler, &expanded, *text++);
			continue;
		}
		for (const char *c = macro_text(compiler, macro, position); *c; c++)
			list_push(compiler, &expanded, *c);
		text = macro.name + macro.length;
	}
	list_push(compiler, &expanded, '\0');
	return expanded.items;
}
