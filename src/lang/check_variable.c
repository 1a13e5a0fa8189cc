/* Resolves the names of variables and aggregations, and checks their keys. */
#include <string.h>

#include "lang/check.h"
#include "lang/hint.h"
#include "lang/template.h"

struct tuple {
	const struct node **keys;
	size_t count;
};

static const struct type null_type = { TYPE_INTEGER, "int", sizeof(int), .is_signed = true,
	                               .alignment = sizeof(int) };

/* NULL is an int, but a variable or a key that starts as NULL must hold an address later. */
static const struct type *inferred_type(const struct type *type)
{
	return type == &null_type ? &type_long : type;
}

/* The `name` of `name` or of `name[keys]`. */
static const struct syntax *name_in(const struct syntax *syntax)
{
	return syntax->kind == SYNTAX_INDEX ? syntax->operands.items[0] : syntax;
}

static struct tuple check_tuple(struct compiler *compiler, const struct syntax *syntax)
{
	if (syntax->kind != SYNTAX_INDEX)
		return (struct tuple){ 0 };
	struct tuple tuple = { check_operands(compiler, syntax, 1), syntax->operands.count - 1 };
	if (tuple.count > TUPLE_KEYS_MAX)
		fail(compiler, syntax->position, "D_PROTO_LEN",
		     "%zu keys passed, but a tuple may have at most %d", tuple.count,
		     TUPLE_KEYS_MAX);
	for (size_t i = 0; i < tuple.count; i++)
		if (!type_is_recordable(tuple.keys[i]->type))
			fail(compiler, tuple.keys[i]->position, "D_KEY_TYPE",
			     "%s expression may not be used as a key (key #%zu)",
			     tuple.keys[i]->type->name, i + 1);
	return tuple;
}

static struct signature signature_of(struct tuple tuple)
{
	struct signature signature = { .count = tuple.count };
	for (size_t i = 0; i < tuple.count; i++)
		signature.types[i] = type_is_text_array(tuple.keys[i]->type)
		                             ? &type_string
		                             : inferred_type(tuple.keys[i]->type);
	return signature;
}

/* So that `a[0] = 1; a[arg0] = 2;` keeps keys apart that differ only in their upper half. */
static void widen_integers(struct signature *signature)
{
	for (size_t i = 0; i < signature->count; i++)
		if (type_is_integer(signature->types[i]))
			signature->types[i] = &type_int64;
}

static void fit_tuple(struct compiler *compiler, struct tuple tuple,
                      const struct signature *signature, const char *prefix,
                      const struct syntax *name)
{
	if (tuple.count != signature->count)
		fail(compiler, name->position, "D_PROTO_LEN",
		     "%s%s[ ] prototype mismatch: %zu key%s passed, %zu expected", prefix,
		     name->text, tuple.count, plural(tuple.count), signature->count);
	for (size_t i = 0; i < tuple.count; i++) {
		const struct node *key = tuple.keys[i];
		if (!is_assignable(signature->types[i], key))
			fail(compiler, key->position, "D_PROTO_ARG",
			     "%s%s[ ] key #%zu is incompatible with prototype: expected %s, got %s",
			     prefix, name->text, i + 1, signature->types[i]->name, key->type->name);
		if (!type_has_frames(key->type))
			tuple.keys[i] = node_convert(compiler, key, signature->types[i]);
	}
}

static bool assigns(const struct syntax *syntax, const char *name)
{
	bool steps = (syntax->kind == SYNTAX_PREFIX || syntax->kind == SYNTAX_POSTFIX) &&
	             (syntax->op == TOKEN_INCREMENT || syntax->op == TOKEN_DECREMENT);
	if (steps || syntax->kind == SYNTAX_ASSIGN) {
		const struct syntax *target = name_in(syntax->operands.items[0]);
		if (target->kind == SYNTAX_NAME && target->scope == SCOPE_GLOBAL &&
		    strcmp(target->text, name) == 0)
			return true;
	}
	vec_for_each(operand, &syntax->operands)
		if (assigns(*operand, name))
			return true;
	return false;
}

bool script_assigns(const struct compiler *compiler, const char *name)
{
	vec_for_each(clause, &compiler->clauses) {
		if ((*clause)->predicate && assigns((*clause)->predicate, name))
			return true;
		vec_for_each(statement, &(*clause)->statements)
			if (assigns(*statement, name))
				return true;
	}
	vec_for_each(template, &compiler->templates)
		if (assigns((*template)->body, name))
			return true;
	return false;
}

/* Scripts older than utag may have a variable of that name. */
static const struct builtin *visible_builtin(struct compiler *compiler, const char *name)
{
	const struct builtin *tag = builtin_at(BUILTIN_UTAG);
	if (strcmp(name, tag->name) != 0)
		return builtin_find(name);
	return compiler->assigns_utag || variable_find(compiler, SCOPE_GLOBAL, name) ? NULL : tag;
}

/* The node for a global name that D defines, or NULL. */
static const struct node *predefined(struct compiler *compiler, const struct syntax *name)
{
	if (name->scope != SCOPE_GLOBAL)
		return NULL;
	if (strcmp(name->text, "NULL") == 0)
		return node_integer(compiler, &null_type, 0, name->position);
	refuse_whole_array(compiler, name);
	if (routine_reserves(compiler, name->text))
		fail(compiler, name->position, "D_IDENT_BADREF",
		     "function '%s' may not be referenced as a variable", name->text);
	const struct builtin *builtin = visible_builtin(compiler, name->text);
	if (!builtin)
		return NULL;
	struct node *node =
		node_create(compiler, NODE_BUILTIN, builtin->type, name->position, NULL, 0);
	node->builtin = builtin;
	return node;
}

bool names_element(struct compiler *compiler, const struct syntax *syntax)
{
	const struct syntax *name = name_in(syntax);
	if (name == syntax || name->kind != SYNTAX_NAME || names_declared(compiler, name) ||
	    predefined(compiler, name))
		return false;
	const struct variable *variable = variable_find(compiler, name->scope, name->text);
	return !variable || variable->keys.count || type_is_integer(variable->type);
}

static const struct variable *create_implicitly(struct compiler *compiler,
                                                const struct syntax *name, struct tuple tuple,
                                                const struct type *type)
{
	if (tuple.count && name->scope == SCOPE_CLAUSE)
		fail(compiler, name->position, "D_ARR_LOCAL",
		     "local variables may not be associative arrays: this->%s", name->text);
	if (!type && name->scope == SCOPE_GLOBAL)
		refuse_kernel_variable(compiler, name);
	if (!type && name->scope == SCOPE_GLOBAL)
		fail(compiler, name->position, "D_IDENT_UNDEF",
		     "failed to resolve %s: Unknown variable name%s", name->text,
		     hint_variable(compiler, name->scope, name->text));
	if (!type)
		fail(compiler, name->position, "D_VAR_UNDEF",
		     "%s%s has not yet been declared or assigned%s", scope_prefix(name->scope),
		     name->text, hint_variable(compiler, name->scope, name->text));
	struct variable model = {
		.name = name->text,
		.scope = name->scope,
		.type = inferred_type(type),
		.keys = signature_of(tuple),
		.position = name->position,
	};
	widen_integers(&model.keys);
	return variable_create(compiler, &model);
}

const struct node *check_name(struct compiler *compiler, const struct syntax *syntax,
                              const struct type *new_type)
{
	const struct syntax *name = name_in(syntax);
	const struct node *known = predefined(compiler, name);
	if (known)
		return known;
	struct tuple tuple = check_tuple(compiler, syntax);
	for (size_t i = 0; i < tuple.count; i++)
		refuse_frames(compiler, tuple.keys[i], "D_KEY_TYPE",
		              "a key of an associative array");
	const struct variable *variable = variable_find(compiler, name->scope, name->text);
	if (!variable)
		variable = create_implicitly(compiler, name, tuple, new_type);

	const char *prefix = scope_prefix(name->scope);
	if (variable->keys.count && !tuple.count)
		fail(compiler, name->position, "D_IDENT_BADREF",
		     "associative array '%s%s' may not be referenced as scalar", prefix,
		     name->text);
	if (!variable->keys.count && tuple.count)
		fail(compiler, name->position, "D_ARR_BADREF",
		     "cannot access scalar %s%s as an associative array", prefix, name->text);
	fit_tuple(compiler, tuple, &variable->keys, prefix, name);
	struct node *node = node_create(compiler, NODE_VARIABLE, variable->type, name->position,
	                                tuple.keys, tuple.count);
	node->variable = variable;
	return node;
}

bool names_aggregation(struct compiler *compiler, const struct syntax *syntax)
{
	const struct syntax *name = name_in(syntax);
	if (name->kind == SYNTAX_INDEX && name_in(name)->kind == SYNTAX_AGGREGATION)
		fail(compiler, syntax->position, "D_AGG_MDIM",
		     "@%s may not be multi-dimensional: put all its keys in one [ ]",
		     name_in(name)->text);
	return name->kind == SYNTAX_AGGREGATION;
}

static const struct aggregation *aggregation_find(struct compiler *compiler, const char *name)
{
	/* The NUL is part of the key, because the name may be empty. */
	return map_get(&compiler->aggregations_by_name, name, strlen(name) + 1);
}

const struct node *check_aggregation(struct compiler *compiler, const struct syntax *syntax)
{
	const struct syntax *name = name_in(syntax);
	if (name != syntax)
		fail(compiler, name->position, "D_AGG_NULL",
		     "@%s[ ] cannot be read; it must be assigned an aggregating function",
		     name->text);
	const struct aggregation *aggregation = aggregation_find(compiler, name->text);
	if (!aggregation)
		fail_undefined_aggregation(compiler, name);
	struct node *node =
		node_create(compiler, NODE_AGGREGATION, &type_aggregation, name->position, NULL, 0);
	node->aggregation = aggregation;
	return node;
}

static const struct aggregation *define_aggregation(struct compiler *compiler,
                                                    const struct syntax *name, struct tuple tuple,
                                                    const struct routine *function,
                                                    const struct bucket_scale *scale)
{
	const struct aggregation *earlier = aggregation_find(compiler, name->text);
	if (earlier && earlier->function != function)
		fail(compiler, name->position, "D_AGG_REDEF",
		     "aggregation redefined: @%s is %s( ) here, but %s( ) on line %u", name->text,
		     function->name, earlier->function->name, earlier->position.line);
	if (earlier) {
		check_same_scale(compiler, earlier, scale, name->position);
		return earlier;
	}
	struct aggregation *aggregation = arena_new(&compiler->arena, struct aggregation);
	aggregation->name = name->text;
	aggregation->index = compiler->aggregations.count;
	aggregation->function = function;
	aggregation->scale = *scale;
	aggregation->keys = signature_of(tuple);
	aggregation->position = name->position;
	list_push(compiler, &compiler->aggregations, aggregation);
	map_put(&compiler->aggregations_by_name, name->text, strlen(name->text) + 1, aggregation);
	return aggregation;
}

const struct node *check_aggregate(struct compiler *compiler, const struct syntax *assignment)
{
	const struct syntax *target = assignment->operands.items[0];
	const struct syntax *call = assignment->operands.items[1];
	const struct syntax *name = name_in(target);
	const struct routine *function =
		call->kind == SYNTAX_CALL ? resolve_routine(compiler, call) : NULL;
	if (!function || function->class != ROUTINE_CLASS_AGGREGATING)
		fail(compiler, call->position, "D_AGG_FUNC",
		     "@%s must be assigned an aggregating function, such as count( )", name->text);
	struct tuple tuple = check_tuple(compiler, target);
	struct aggregating_call update = check_aggregating_call(compiler, function, call);
	const struct aggregation *aggregation =
		define_aggregation(compiler, name, tuple, function, &update.scale);
	fit_tuple(compiler, tuple, &aggregation->keys, "@", name);

	size_t count = tuple.count + update.count;
	const struct node **operands = arena_alloc(&compiler->arena, count * sizeof *operands);
	for (size_t i = 0; i < count; i++)
		operands[i] = i < tuple.count ? tuple.keys[i] : update.arguments[i - tuple.count];
	struct node *node =
		node_create(compiler, NODE_AGGREGATE, &type_void, name->position, operands, count);
	node->aggregation = aggregation;
	return node;
}
