#include "lang/symbol.h"

#include <string.h>

#include "lang/parser.h"
#include "lang/predefined.h"

static struct map *scope_at(struct compiler *compiler, struct position position)
{
	return position.source->is_predefined ? &compiler->predefined_symbols : &compiler->symbols;
}

static const struct symbol *find_in(const struct map *scope, const char *name)
{
	return map_get(scope, name, strlen(name));
}

static const struct symbol *add_to(struct compiler *compiler, struct map *scope,
                                   const struct symbol *model)
{
	struct symbol *symbol = arena_memdup(&compiler->arena, model, sizeof *model);
	map_put(scope, symbol->name, strlen(symbol->name), symbol);
	return symbol;
}

static void parse_predefined(struct compiler *compiler, const char *text, struct position position)
{
	if (map_get(&compiler->predefined_sources, &text, sizeof text))
		return;
	struct source *source = arena_new(&compiler->arena, struct source);
	*source = (struct source){
		.index = position.source->index,
		.name = "predefined declarations",
		.text = text,
		.size = strlen(text),
		.is_predefined = true,
	};
	map_put(&compiler->predefined_sources, &text, sizeof text, source);
	parse_source(&(struct parser){ .compiler = compiler, .source = source });
}

static const struct symbol *find_predefined(struct compiler *compiler, const char *name,
                                            struct position position)
{
	struct map *scope = &compiler->predefined_symbols;
	const struct symbol *known = find_in(scope, name);
	if (known)
		return known;
	const struct type *type = type_predefined(name);
	if (type)
		return add_to(compiler, scope,
		              &(struct symbol){ SYMBOL_TYPE, name, position, .type = type });
	int64_t value;
	if (predefined_constant(name, &value))
		return add_to(compiler, scope,
		              &(struct symbol){ SYMBOL_ENUMERATOR, name, position, &type_int,
		                                .value = value });
	const char *text = predefined_declaration(name);
	if (!text)
		return NULL;
	parse_predefined(compiler, text, position);
	return find_in(scope, name);
}

const struct symbol *symbol_find_declared(struct compiler *compiler, const char *name,
                                          struct position position)
{
	return find_in(scope_at(compiler, position), name);
}

const struct symbol *symbol_find_known(struct compiler *compiler, const char *name,
                                       struct position position)
{
	const struct symbol *symbol = symbol_find_declared(compiler, name, position);
	if (symbol)
		return symbol;
	if (!position.source->is_predefined && variable_find(compiler, SCOPE_GLOBAL, name))
		return NULL;
	return find_predefined(compiler, name, position);
}

const struct symbol *symbol_find(struct compiler *compiler, const char *name,
                                 struct position position)
{
	const struct symbol *symbol = symbol_find_known(compiler, name, position);
	if (symbol || !compiler->settings->note_count || position.source->is_predefined ||
	    variable_find(compiler, SCOPE_GLOBAL, name) || builtin_find(name))
		return symbol;
	symbol = symbol_find_in_notes(compiler, name, position);
	return symbol ? add_to(compiler, &compiler->predefined_symbols, symbol) : NULL;
}

static _Noreturn void fail_redeclared(struct compiler *compiler, const char *name,
                                      struct position position, struct position earlier)
{
	fail(compiler, position, "D_DECL_IDRED", "identifier redeclared: %s is declared on line %u",
	     name, earlier.line);
}

void reject_redeclaration(struct compiler *compiler, const char *name, struct position position)
{
	const struct symbol *earlier = symbol_find_declared(compiler, name, position);
	if (earlier)
		fail_redeclared(compiler, name, position, earlier->position);
}

void symbol_declare(struct compiler *compiler, const struct symbol *model)
{
	const char *name = model->name;
	reject_redeclaration(compiler, name, model->position);
	const struct variable *variable = variable_find(compiler, SCOPE_GLOBAL, name);
	if (variable && !model->position.source->is_predefined)
		fail_redeclared(compiler, name, model->position, variable->position);
	if (!compiler->is_note && (builtin_find(name) || routine_reserves(compiler, name)))
		fail(compiler, model->position, "D_DECL_IDRED",
		     "identifier redeclared: %s is built in", name);
	add_to(compiler, scope_at(compiler, model->position), model);
}

const struct type *type_named(struct compiler *compiler, const char *name, struct position position)
{
	const struct symbol *symbol = symbol_find(compiler, name, position);
	return symbol && symbol->kind == SYMBOL_TYPE ? symbol->type : NULL;
}

void symbols_deinit(struct compiler *compiler)
{
	map_deinit(&compiler->symbols);
	map_deinit(&compiler->predefined_symbols);
	map_deinit(&compiler->predefined_sources);
}
