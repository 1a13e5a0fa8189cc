/* The uses of declared names: enum constants, inlines, and the parameters of a template. */
#include <string.h>

#include "lang/template.h"

/* One use of a template, while its body is being checked. */
struct expansion {
	const struct expansion *outer;
	const struct template *template;
	const struct node **arguments;
	const struct syntax *selector;
	uint32_t height; /* of this body and of all those around it */
	const struct node *result;
};

const struct template *current_template(const struct compiler *compiler)
{
	return compiler->expansion ? compiler->expansion->template : NULL;
}

static bool is_global_name(const struct syntax *syntax)
{
	return syntax->kind == SYNTAX_NAME && syntax->scope == SCOPE_GLOBAL;
}

static const struct parameter *parameter_named(const struct template *template,
                                               const struct syntax *name)
{
	if (!template)
		return NULL;
	vec_for_each(parameter, &template->parameters)
		if (parameter->name && strcmp(parameter->name, name->text) == 0)
			return parameter;
	return NULL;
}

bool names_declared(struct compiler *compiler, const struct syntax *name)
{
	return is_global_name(name) && (parameter_named(current_template(compiler), name) ||
	                                symbol_find(compiler, name->text, name->position));
}

struct template *inline_used(struct compiler *compiler, const struct template *within,
                             const struct syntax *syntax)
{
	const struct syntax *name =
		syntax->kind == SYNTAX_INDEX ? syntax->operands.items[0] : syntax;
	if (!is_global_name(name) || parameter_named(within, name))
		return NULL;
	const struct symbol *symbol = symbol_find(compiler, name->text, name->position);
	if (!symbol || symbol->kind != SYMBOL_INLINE)
		return NULL;
	return name == syntax || symbol->template->parameters.count ? symbol->template : NULL;
}

static const struct node *variable_node(struct compiler *compiler, const struct variable *variable)
{
	struct node *node =
		node_create(compiler, NODE_VARIABLE, variable->type, variable->position, NULL, 0);
	node->variable = variable;
	return node;
}

const struct node *evaluate_once(struct compiler *compiler, const struct node *value,
                                 const struct node **assignment)
{
	const struct node *core = value->kind == NODE_CONVERT ? value->operands[0] : value;
	if (!core->operand_count && core->kind != NODE_CALL)
		return value;
	struct variable model = { .name = "(argument)",
		                  .scope = SCOPE_CLAUSE,
		                  .type = value->type,
		                  .position = value->position };
	const struct node *copy = variable_node(compiler, variable_create(compiler, &model));
	*assignment = node_of(compiler, NODE_ASSIGN, value->type, value->position, copy, value);
	return copy;
}

static const struct node *fit_result(struct compiler *compiler, const struct template *template,
                                     const struct node *value)
{
	const struct type *type = template->type;
	if (is_translated_pointer(value, type) ||
	    (type_is_char_array(type) && type_is_string(value->type)))
		return value;
	if (!is_assignable(type, value))
		fail(compiler, template->body->position, template->mismatch_tag,
		     "%s definition uses incompatible types: \"%s\" = \"%s\"", template->name,
		     type->name, value->type->name);
	return node_convert(compiler, value, type);
}

static void check_body(struct compiler *compiler, void *argument)
{
	struct expansion *expansion = argument;
	const struct template *template = expansion->template;
	expansion->result =
		expansion->selector
			? select_translated(compiler, template->body, expansion->selector)
			: fit_result(compiler, template,
	                             check_expression(compiler, template->body));
}

static void check_limits(struct compiler *compiler, const struct expansion *expansion,
                         struct position position)
{
	const struct template *template = expansion->template;
	for (const struct expansion *outer = expansion->outer; outer; outer = outer->outer)
		if (outer->template == template)
			fail(compiler, position, "D_IDENT_UNDEF",
			     "failed to resolve %s: it is defined in terms of itself",
			     template->name);
	if (expansion->height > SYNTAX_DEPTH_MAX)
		fail(compiler, position, "D_SYNTAX",
		     "expression is too complex: with its inlines it is more than %d levels deep",
		     SYNTAX_DEPTH_MAX);
	compiler->expanded_size += template->text_size;
	if (compiler->expanded_size > SOURCE_SIZE_MAX)
		fail(compiler, position, "D_SYNTAX",
		     "the uses of inlines and translators come to more than the limit of %d MiB",
		     SOURCE_SIZE_MAX >> 20);
}

static const struct node *check_expansion(struct compiler *compiler, struct expansion expansion,
                                          struct position position)
{
	expansion.outer = compiler->expansion;
	expansion.height =
		expansion.template->body->height + (expansion.outer ? expansion.outer->height : 0);
	check_limits(compiler, &expansion, position);
	compiler->expansion = &expansion;
	int status = attempt(compiler, check_body, &expansion);
	compiler->expansion = expansion.outer;
	if (status < 0)
		fail_again(compiler);
	return expansion.result;
}

/* So that an error points into the script, not at a predefined declaration. */
static const struct node *node_moved(struct compiler *compiler, const struct node *node,
                                     struct position position)
{
	struct node *copy = arena_memdup(&compiler->arena, node, sizeof *node);
	copy->position = position;
	return copy;
}

const struct node *expand_template(struct compiler *compiler, struct template *template,
                                   const struct node **arguments, const struct syntax *selector,
                                   struct position position)
{
	if (template->constant)
		return node_integer(compiler, template->constant->type, template->constant->value,
		                    position);
	const struct node *steps[TUPLE_KEYS_MAX + 1] = { 0 };
	size_t count = 0;
	for (size_t i = 0; i < template->parameters.count; i++) {
		const struct type *type = template->parameters.items[i].type;
		arguments[i] = evaluate_once(compiler, node_convert(compiler, arguments[i], type),
		                             &steps[count]);
		count += steps[count] != NULL;
	}
	struct expansion expansion = { .template = template,
		                       .arguments = arguments,
		                       .selector = selector };
	const struct node *result = check_expansion(compiler, expansion, position);
	template->is_used |= !selector;
	if (!selector && !template->parameters.count && result->kind == NODE_INTEGER)
		template->constant = result;
	if (!count && !template->body->position.source->is_predefined)
		return result;
	if (!count)
		return node_moved(compiler, result, position);
	steps[count++] = result;
	return node_create(compiler, NODE_SEQUENCE, result->type, position, steps, count);
}

const struct node *expand_inline(struct compiler *compiler, const struct syntax *use,
                                 const struct syntax *selector)
{
	struct template *template = inline_used(compiler, current_template(compiler), use);
	const parameter_list *parameters = &template->parameters;
	if (use->kind == SYNTAX_NAME && parameters->count)
		fail(compiler, use->position, "D_IDENT_BADREF",
		     "inline array '%s' may not be referenced as scalar", template->name);
	if (use->kind == SYNTAX_NAME)
		return expand_template(compiler, template, NULL, selector, use->position);
	size_t count = use->operands.count - 1;
	if (count != parameters->count)
		fail(compiler, use->position, "D_PROTO_LEN",
		     "%s[ ] prototype mismatch: %zu key%s passed, %zu expected", template->name,
		     count, plural(count), parameters->count);
	const struct node **keys = check_operands(compiler, use, 1);
	for (size_t i = 0; i < count; i++)
		if (!is_assignable(parameters->items[i].type, keys[i]))
			fail(compiler, keys[i]->position, "D_PROTO_ARG",
			     "%s[ ] key #%zu is incompatible with prototype: expected %s, got %s",
			     template->name, i + 1, parameters->items[i].type->name,
			     keys[i]->type->name);
	return expand_template(compiler, template, keys, selector, use->position);
}

static const struct node *check_declared_name(struct compiler *compiler, const struct syntax *name)
{
	const struct template *within = current_template(compiler);
	const struct parameter *parameter = parameter_named(within, name);
	if (parameter)
		return compiler->expansion->arguments[parameter - within->parameters.items];
	const struct symbol *symbol = symbol_find(compiler, name->text, name->position);
	if (symbol->kind != SYMBOL_ENUMERATOR)
		fail(compiler, name->position, "D_SYNTAX", "%s is the name of a type", name->text);
	return node_integer(compiler, symbol->type, symbol->value, name->position);
}

bool is_declared_value(struct compiler *compiler, const struct syntax *syntax)
{
	if (syntax->kind == SYNTAX_MEMBER)
		return is_translation(compiler, syntax->operands.items[0]);
	return names_declared(compiler, syntax) ||
	       inline_used(compiler, current_template(compiler), syntax);
}

const struct node *check_declared(struct compiler *compiler, const struct syntax *syntax)
{
	if (inline_used(compiler, current_template(compiler), syntax))
		return expand_inline(compiler, syntax, NULL);
	if (names_declared(compiler, syntax))
		return check_declared_name(compiler, syntax);
	bool selects = syntax->kind == SYNTAX_MEMBER ||
	               (syntax->kind == SYNTAX_PREFIX && syntax->op == TOKEN_STAR);
	if (!selects)
		return NULL;
	refuse_undeclared_pointer(compiler, syntax);
	const struct syntax *base = expand_builtin_element(compiler, syntax->operands.items[0]);
	return is_translation(compiler, base) ? select_translated(compiler, base, syntax) : NULL;
}

const struct node *check_constant(struct compiler *compiler, const struct syntax *syntax)
{
	compiler->program.string_size = string_size_now(compiler);
	return check_expression(compiler, syntax);
}

void check_unused_templates(struct compiler *compiler)
{
	vec_for_each(item, &compiler->templates) {
		struct template *template = *item;
		if (template->is_used)
			continue;
		const struct node *arguments[TUPLE_KEYS_MAX];
		for (size_t i = 0; i < template->parameters.count; i++) {
			const struct parameter *parameter = &template->parameters.items[i];
			struct variable *stand_in = arena_new(&compiler->arena, struct variable);
			*stand_in = (struct variable){ parameter->name, .type = parameter->type,
				                       .position = parameter->position };
			arguments[i] = variable_node(compiler, stand_in);
		}
		expand_template(compiler, template, arguments, NULL, template->body->position);
	}
}
