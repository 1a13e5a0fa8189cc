#include "lang/hint.h"

#include <string.h>

#include "base/suggest.h"
#include "lang/predefined.h"
#include "lang/symbol.h"

static const char *ask(struct compiler *compiler, const char *prefix, const char *name)
{
	return *name ? arena_printf(&compiler->arena, "; did you mean '%s%s'?", prefix, name) : "";
}

static void offer_globals(const struct compiler *compiler, struct suggestion *suggestion)
{
	const struct builtin *builtin;
	for (size_t i = 0; (builtin = builtin_at(i)); i++)
		suggestion_offer(suggestion, builtin->name);
	map_for_each(entry, &compiler->symbols) {
		const struct symbol *symbol = entry->value;
		if (symbol->kind != SYMBOL_TYPE)
			suggestion_offer(suggestion, symbol->name);
	}
	for (size_t i = 0; predefined_name_at(i); i++)
		suggestion_offer(suggestion, predefined_name_at(i));
	suggestion_offer(suggestion, "NULL");
	suggestion_offer(suggestion, "self");
	suggestion_offer(suggestion, "this");
}

const char *hint_variable(struct compiler *compiler, enum variable_scope scope, const char *name)
{
	struct suggestion suggestion = { .typed = name };
	vec_for_each(variable, &compiler->variables) {
		if ((*variable)->scope == scope)
			suggestion_offer(&suggestion, (*variable)->name);
		else if (strcmp((*variable)->name, name) == 0)
			return ask(compiler, scope_prefix((*variable)->scope), name);
	}
	if (scope == SCOPE_GLOBAL)
		offer_globals(compiler, &suggestion);
	return ask(compiler, scope_prefix(scope), suggestion.best);
}

const char *hint_routine(struct compiler *compiler, const char *name)
{
	struct suggestion suggestion = { .typed = name };
	const struct routine *routine;
	if (routine_find(name))
		return "; the version option hides it";
	for (size_t i = 0; (routine = routine_at(i)); i++)
		if (!routine->is_internal)
			suggestion_offer(&suggestion, routine->name);
	return ask(compiler, "", suggestion.best);
}

const char *hint_type(struct compiler *compiler, const char *name)
{
	if (compiler->is_note)
		return "";
	struct suggestion suggestion = { .typed = name };
	map_for_each(entry, &compiler->symbols) {
		const struct symbol *symbol = entry->value;
		if (symbol->kind == SYMBOL_TYPE)
			suggestion_offer(&suggestion, symbol->name);
	}
	for (size_t i = 0; type_predefined_at(i); i++)
		suggestion_offer(&suggestion, type_predefined_at(i)->name);
	suggestion_offer(&suggestion, "string");
	return ask(compiler, "", suggestion.best);
}
