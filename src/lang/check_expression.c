/* Hands each kind of expression to its rule, and holds the rules for casts and pointers. */
#include "lang/check.h"

const struct node **check_operands(struct compiler *compiler, const struct syntax *syntax,
                                   size_t first)
{
	size_t count = syntax->operands.count - first;
	const struct node **nodes = arena_alloc(&compiler->arena, count * sizeof *nodes);
	for (size_t i = 0; i < count; i++)
		nodes[i] = check_expression(compiler, syntax->operands.items[first + i]);
	return nodes;
}

const struct node *check_effect(struct compiler *compiler, const struct syntax *syntax)
{
	const struct node *node = check_expression(compiler, syntax);
	if (node->kind == NODE_AGGREGATION)
		fail(compiler, node->position, "D_AGG_NULL",
		     "expression has null effect: @%s is not given an aggregating function",
		     node->aggregation->name);
	return node;
}

static const struct node *check_inner_effect(struct compiler *compiler, const struct syntax *syntax)
{
	const struct node *node = check_effect(compiler, syntax);
	if (node_is_action(node))
		fail(compiler, node->position, "D_OP_ACT",
		     "action cannot be used inside an expression");
	return node;
}

static const struct node *check_sequence(struct compiler *compiler, const struct syntax *syntax)
{
	size_t count = syntax->operands.count;
	const struct node **nodes = arena_alloc(&compiler->arena, count * sizeof *nodes);
	for (size_t i = 0; i < count; i++)
		nodes[i] = check_inner_effect(compiler, syntax->operands.items[i]);
	return node_create(compiler, NODE_SEQUENCE, nodes[count - 1]->type, syntax->position, nodes,
	                   count);
}

static const struct node *check_cast(struct compiler *compiler, const struct syntax *syntax)
{
	const struct syntax *operand = syntax->operands.items[0];
	if (syntax->type->kind == TYPE_VOID) {
		const struct node *effect = check_inner_effect(compiler, operand);
		return node_of(compiler, NODE_SEQUENCE, &type_void, syntax->position, effect);
	}
	const struct node *value = check_expression(compiler, operand);
	if (!type_is_value(value->type))
		fail(compiler, syntax->position, "D_CAST_INVAL",
		     "invalid cast expression: \"%s\" to \"%s\"", value->type->name,
		     syntax->type->name);
	return node_convert(compiler, value, syntax->type);
}

static const struct node *size_of(struct compiler *compiler, const struct type *type,
                                  struct position position)
{
	if (!type_is_value(type))
		fail(compiler, position, "D_SIZEOF_TYPE",
		     "cannot apply sizeof to an operand of unknown size");
	return node_integer(compiler, &type_size,
	                    type_is_string(type) ? compiler->program.string_size : type->size,
	                    position);
}

static const struct node *check_stringof(struct compiler *compiler, const struct syntax *syntax)
{
	const struct node *value = check_expression(compiler, syntax->operands.items[0]);
	if (!type_is_value(value->type))
		fail(compiler, syntax->position, "D_STRINGOF_TYPE",
		     "cannot apply stringof to a value of type %s", value->type->name);
	return node_cast(compiler, value, &type_string);
}

/* `index` is NULL for `*base`. */
static const struct node *element_of(struct compiler *compiler, const struct node *base,
                                     const struct node *index, struct position position)
{
	if (type_is_string(base->type)) {
		index = index ? node_convert(compiler, index, &type_int64)
		              : node_integer(compiler, &type_int64, 0, position);
		return node_of(compiler, NODE_CHARACTER, &type_char, position, base, index);
	}
	if (!type_is_pointer(base->type))
		fail(compiler, position, "D_DEREF_NONPTR", "cannot dereference non-pointer type");
	const struct type *type = base->type->pointee;
	if (type->kind == TYPE_VOID)
		fail(compiler, position, "D_DEREF_VOID", "cannot dereference pointer to void");
	if (index)
		base = node_binary(compiler, OPERATOR_ADD, base->type, base,
		                   pointer_offset(compiler, base->type, index), position);
	if (type_is_string(type))
		return node_cast(compiler, base, type);
	return node_of(compiler, NODE_DEREFERENCE, type, position, base);
}

const struct node *check_dereference(struct compiler *compiler, const struct syntax *syntax)
{
	return element_of(compiler, check_expression(compiler, syntax->operands.items[0]), NULL,
	                  syntax->position);
}

const struct node *check_index(struct compiler *compiler, const struct syntax *syntax)
{
	if (names_aggregation(compiler, syntax))
		return check_aggregation(compiler, syntax);
	if (names_element(compiler, syntax))
		return check_name(compiler, syntax, NULL);
	const struct node **operands = check_operands(compiler, syntax, 0);
	if (syntax->operands.count > 2)
		fail(compiler, syntax->position, "D_ARR_BADREF",
		     "cannot access a value of type \"%s\" as an associative array",
		     operands[0]->type->name);
	if (!type_is_integer(operands[1]->type))
		fail(compiler, operands[1]->position, "D_OP_INCOMPAT",
		     "operands have incompatible types: \"%s\" [ \"%s\" ]", operands[0]->type->name,
		     operands[1]->type->name);
	return element_of(compiler, operands[0], operands[1], syntax->position);
}

static const struct node *check_address(struct compiler *compiler, const struct syntax *syntax)
{
	const struct node *place = check_expression(compiler, syntax->operands.items[0]);
	switch (place->kind) {
	case NODE_DEREFERENCE:
		return place->operands[0];
	case NODE_VARIABLE:
	case NODE_CHARACTER:
	case NODE_BUILTIN:
	case NODE_AGGREGATION:
		fail(compiler, syntax->position, "D_ADDROF_VAR",
		     "cannot take address of dynamic variable");
	default:
		fail(compiler, syntax->position, "D_ADDROF_LVAL",
		     "unacceptable operand for unary & operator");
	}
}

static const struct node *check_prefix(struct compiler *compiler, const struct syntax *syntax)
{
	switch (syntax->op) {
	case TOKEN_STAR:
		return check_dereference(compiler, syntax);
	case TOKEN_AMPERSAND:
		return check_address(compiler, syntax);
	case TOKEN_INCREMENT:
	case TOKEN_DECREMENT:
		return check_increment(compiler, syntax);
	case TOKEN_STRINGOF:
		return check_stringof(compiler, syntax);
	case TOKEN_SIZEOF:
		return size_of(compiler,
		               check_expression(compiler, syntax->operands.items[0])->type,
		               syntax->position);
	default:
		return check_arithmetic_prefix(compiler, syntax);
	}
}

static _Noreturn void fail_member(struct compiler *compiler, const struct syntax *syntax)
{
	const struct type *type = check_expression(compiler, syntax->operands.items[0])->type;
	if (syntax->op == TOKEN_ARROW && !type_is_pointer(type))
		fail(compiler, syntax->position, "D_OP_PTR",
		     "operator -> must be applied to a pointer");
	fail(compiler, syntax->position, "D_OP_SOU",
	     "operator %s cannot be applied to type \"%s\"; it needs a struct or union",
	     token_spelling(syntax->op), type->name);
}

const struct node *check_expression(struct compiler *compiler, const struct syntax *syntax)
{
	switch (syntax->kind) {
	case SYNTAX_NUMBER:
		return node_integer(compiler, syntax->type, syntax->value, syntax->position);
	case SYNTAX_TEXT:
		return node_string(compiler, syntax->text, syntax->position);
	case SYNTAX_NAME:
		return check_name(compiler, syntax, NULL);
	case SYNTAX_AGGREGATION:
		return check_aggregation(compiler, syntax);
	case SYNTAX_INDEX:
		return check_index(compiler, syntax);
	case SYNTAX_CALL:
		return check_call(compiler, syntax);
	case SYNTAX_MEMBER:
		fail_member(compiler, syntax);
	case SYNTAX_PREFIX:
		return check_prefix(compiler, syntax);
	case SYNTAX_POSTFIX:
		return check_increment(compiler, syntax);
	case SYNTAX_SIZEOF_TYPE:
		return size_of(compiler, syntax->type, syntax->position);
	case SYNTAX_CAST:
		return check_cast(compiler, syntax);
	case SYNTAX_BINARY:
		return check_binary(compiler, syntax);
	case SYNTAX_CONDITIONAL:
		return check_conditional(compiler, syntax);
	case SYNTAX_ASSIGN:
		return check_assignment(compiler, syntax);
	case SYNTAX_SEQUENCE:
		return check_sequence(compiler, syntax);
	}
	__builtin_unreachable();
}
