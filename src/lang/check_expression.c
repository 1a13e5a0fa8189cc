/* Hands each kind of expression to its rule, and holds the rules for casts and sizeof. */
#include <string.h>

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

static bool can_cast(const struct type *from, const struct type *to)
{
	if (type_is_value(to))
		return type_is_value(from) || type_is_array(from);
	return !type_is_array(to) && type_equal(from, to);
}

static const struct node *check_cast(struct compiler *compiler, const struct syntax *syntax)
{
	const struct syntax *operand = syntax->operands.items[0];
	if (syntax->type->kind == TYPE_VOID) {
		const struct node *effect = check_inner_effect(compiler, operand);
		return node_of(compiler, NODE_SEQUENCE, &type_void, syntax->position, effect);
	}
	const struct node *value = check_expression(compiler, operand);
	if (!can_cast(value->type, syntax->type))
		fail(compiler, syntax->position, "D_CAST_INVAL",
		     "invalid cast expression: \"%s\" to \"%s\"", value->type->name,
		     syntax->type->name);
	return node_convert(compiler, value, syntax->type);
}

static const struct node *check_bits(struct compiler *compiler, const struct syntax *syntax)
{
	const struct member all = { .type = syntax->type->size == type_uint.size ? &type_uint
		                                                                 : &type_uint64 };
	const struct node *bits = node_convert(
		compiler, check_expression(compiler, syntax->operands.items[0]), all.type);
	return node_record(compiler, syntax->type, &all, &bits, 1, syntax->position);
}

static const struct node *size_of(struct compiler *compiler, const struct type *type,
                                  struct position position)
{
	uint32_t size = type_room(type, compiler->program.string_size);
	if (!size)
		fail(compiler, position, "D_SIZEOF_TYPE",
		     "cannot apply sizeof to an operand of unknown size");
	return node_integer(compiler, &type_size, size, position);
}

static const struct node *check_sizeof(struct compiler *compiler, const struct syntax *syntax)
{
	const struct node *value = check_expression(compiler, syntax->operands.items[0]);
	if (node_is_bit_field(value))
		fail(compiler, syntax->position, "D_SIZEOF_BITFIELD",
		     "cannot apply sizeof to a bit-field");
	if (syntax->operands.items[0]->kind == SYNTAX_TEXT)
		return node_integer(compiler, &type_size, strlen(value->text) + 1,
		                    syntax->position);
	return size_of(compiler, value->type, syntax->position);
}

static const struct node *check_stringof(struct compiler *compiler, const struct syntax *syntax)
{
	const struct node *value = check_expression(compiler, syntax->operands.items[0]);
	if (!can_cast(value->type, &type_string))
		fail(compiler, syntax->position, "D_STRINGOF_TYPE",
		     "cannot apply stringof to a value of type %s", value->type->name);
	return node_cast(compiler, value, &type_string);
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
		return check_sizeof(compiler, syntax);
	default:
		return check_arithmetic_prefix(compiler, syntax);
	}
}

const struct node *check_expression(struct compiler *compiler, const struct syntax *syntax)
{
	syntax = expand_builtin_element(compiler, syntax);
	const struct node *declared = check_declared(compiler, syntax);
	if (declared)
		return declared;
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
		return check_member(compiler, syntax);
	case SYNTAX_PREFIX:
		return check_prefix(compiler, syntax);
	case SYNTAX_POSTFIX:
		return check_increment(compiler, syntax);
	case SYNTAX_SIZEOF_TYPE:
		return size_of(compiler, syntax->type, syntax->position);
	case SYNTAX_CAST:
		return check_cast(compiler, syntax);
	case SYNTAX_BITS:
		return check_bits(compiler, syntax);
	case SYNTAX_XLATE:
		return check_xlate(compiler, syntax);
	case SYNTAX_BINARY:
		return check_binary(compiler, syntax);
	case SYNTAX_CONDITIONAL:
		return check_conditional(compiler, syntax);
	case SYNTAX_ASSIGN:
		return check_assignment(compiler, syntax);
	case SYNTAX_SEQUENCE:
		return check_sequence(compiler, syntax);
	case SYNTAX_IF:
		break;
	}
	__builtin_unreachable();
}
