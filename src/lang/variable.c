/* The program's variables, declared or made by their first assignment. */
#include <string.h>

#include "lang/compiler.h"

const char *scope_prefix(enum variable_scope scope)
{
	static const char *const prefixes[] = {
		[SCOPE_GLOBAL] = "",
		[SCOPE_THREAD] = "self->",
		[SCOPE_CLAUSE] = "this->",
	};
	return prefixes[scope];
}

struct variable *variable_find(struct compiler *compiler, enum variable_scope scope,
                               const char *name)
{
	return map_get(&compiler->variables_by_name[scope], name, strlen(name));
}

struct variable *variable_create(struct compiler *compiler, const struct variable *model)
{
	struct variable *variable = arena_memdup(&compiler->arena, model, sizeof *model);
	variable->index = compiler->variables.count;
	list_push(compiler, &compiler->variables, variable);
	map_put(&compiler->variables_by_name[model->scope], model->name, strlen(model->name),
	        variable);
	return variable;
}

static bool same_declaration(const struct variable *a, const struct variable *b)
{
	if (!type_equal(a->type, b->type) || a->keys.count != b->keys.count)
		return false;
	for (size_t i = 0; i < a->keys.count; i++)
		if (!type_equal(a->keys.types[i], b->keys.types[i]))
			return false;
	return true;
}

void variable_declare(struct compiler *compiler, const struct variable *model)
{
	const char *name = model->name;
	if (model->scope == SCOPE_GLOBAL &&
	    (builtin_find(name) || routine_reserves(compiler, name)))
		fail(compiler, model->position, "D_DECL_IDRED",
		     "identifier redeclared: %s is built in", name);
	const struct variable *earlier = variable_find(compiler, model->scope, name);
	if (!earlier)
		variable_create(compiler, model);
	else if (!same_declaration(earlier, model))
		fail(compiler, model->position, "D_DECL_IDRED",
		     "identifier redeclared: %s%s has another type on line %u",
		     scope_prefix(model->scope), name, earlier->position.line);
}
