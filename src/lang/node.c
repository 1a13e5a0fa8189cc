/* Makes the nodes of the checked tree, folding constant operands as it goes. */
#include <string.h>

#include "lang/check.h"

const char null_text[] = "";

struct node *node_create(struct compiler *compiler, enum node_kind kind, const struct type *type,
                         struct position position, const struct node *const *operands, size_t count)
{
	struct node *node = arena_new(&compiler->arena, struct node);
	node->kind = kind;
	node->type = type;
	node->position = position;
	node->height = 1;
	node->operand_count = count;
	if (count)
		node->operands = arena_memdup(&compiler->arena, operands, count * sizeof *operands);
	for (size_t i = 0; i < count; i++)
		if (operands[i]->height >= node->height)
			node->height = operands[i]->height + 1;
	if (node->height > TREE_DEPTH_MAX)
		fail(compiler, position, "D_SYNTAX",
		     "expression is too complex: with its conversions it is more than %d levels "
		     "deep",
		     TREE_DEPTH_MAX);
	return node;
}

const struct node *node_integer(struct compiler *compiler, const struct type *type, uint64_t value,
                                struct position position)
{
	struct node *node = node_create(compiler, NODE_INTEGER, type, position, NULL, 0);
	node->value = type_wrap(type, value);
	return node;
}

const struct node *node_string(struct compiler *compiler, const char *text,
                               struct position position)
{
	struct node *node = node_create(compiler, NODE_STRING, &type_string, position, NULL, 0);
	node->text =
		arena_strndup(&compiler->arena, text, strnlen(text, compiler->program.string_size));
	return node;
}

bool node_is_null(const struct node *node)
{
	return node->kind == NODE_INTEGER && node->value == 0 &&
	       (type_is_integer(node->type) || type_equal(node->type, &type_void_pointer));
}

bool node_is_action(const struct node *node)
{
	return node->kind == NODE_AGGREGATE || type_has_frames(node->type) ||
	       (node->kind == NODE_CALL && node->call.routine->class == ROUTINE_CLASS_ACTION);
}

const struct node *node_cast(struct compiler *compiler, const struct node *value,
                             const struct type *type)
{
	struct position position = value->position;
	if (type_equal(value->type, type))
		return value;
	if (type_is_array(value->type))
		return type_is_string(type)
		               ? node_array_text(compiler, value)
		               : node_cast(compiler, node_decay(compiler, value), type);
	if (type_is_string(type))
		return node_of(compiler, NODE_STRING_AT, type, position,
		               node_cast(compiler, value, &type_char_pointer));
	if (type_is_string(value->type))
		return node_cast(
			compiler,
			node_of(compiler, NODE_STRING_ADDRESS, &type_char_pointer, position, value),
			type);
	if (value->kind == NODE_INTEGER)
		return node_integer(compiler, type, value->value, position);
	return node_of(compiler, NODE_CONVERT, type, position, value);
}

const struct node *node_convert(struct compiler *compiler, const struct node *value,
                                const struct type *type)
{
	if (!node_is_null(value) || type_is_scalar(type))
		return node_cast(compiler, value, type);
	if (!type_is_string(type))
		return node_record(compiler, type, NULL, NULL, 0, value->position);
	struct node *null =
		node_create(compiler, NODE_STRING, &type_string, value->position, NULL, 0);
	null->text = null_text;
	return null;
}

static uint64_t fold_division(enum operator_id op, bool is_signed, uint64_t left, uint64_t right)
{
	if (!is_signed)
		return op == OPERATOR_DIVIDE ? left / right : left % right;
	if ((int64_t)right == -1)
		return op == OPERATOR_DIVIDE ? -left : 0;
	return op == OPERATOR_DIVIDE ? (int64_t)left / (int64_t)right
	                             : (int64_t)left % (int64_t)right;
}

static uint64_t fold_binary(enum operator_id op, bool is_signed, uint64_t left, uint64_t right)
{
	switch (op) {
	case OPERATOR_ADD:
		return left + right;
	case OPERATOR_SUBTRACT:
		return left - right;
	case OPERATOR_MULTIPLY:
		return left * right;
	case OPERATOR_AND:
		return left & right;
	case OPERATOR_OR:
		return left | right;
	case OPERATOR_XOR:
		return left ^ right;
	case OPERATOR_SHIFT_LEFT:
		return left << right % 64;
	case OPERATOR_SHIFT_RIGHT:
		return is_signed ? (uint64_t)((int64_t)left >> right % 64) : left >> right % 64;
	default:
		return fold_division(op, is_signed, left, right);
	}
}

void reject_zero_divisor(struct compiler *compiler, enum operator_id op, const struct node *divisor,
                         struct position position)
{
	if ((op == OPERATOR_DIVIDE || op == OPERATOR_REMAINDER) && divisor->kind == NODE_INTEGER &&
	    divisor->value == 0)
		fail(compiler, position, "D_DIV_ZERO", "expression contains division by zero");
}

static const struct node *operation(struct compiler *compiler, enum node_kind kind,
                                    enum operator_id op, const struct type *type,
                                    const struct node *left, const struct node *right,
                                    struct position position)
{
	struct node *node = node_of(compiler, kind, type, position, left, right);
	node->op = op;
	return node;
}

const struct node *node_binary(struct compiler *compiler, enum operator_id op,
                               const struct type *type, const struct node *left,
                               const struct node *right, struct position position)
{
	left = node_convert(compiler, left, type);
	if (!operator_is_shift(op))
		right = node_convert(compiler, right, type);
	reject_zero_divisor(compiler, op, right, position);
	if (left->kind == NODE_INTEGER && right->kind == NODE_INTEGER)
		return node_integer(compiler, type,
		                    fold_binary(op, type->is_signed, left->value, right->value),
		                    position);
	return operation(compiler, NODE_BINARY, op, type, left, right, position);
}

/* Negative, zero or positive, for two constants of one type. */
static int constant_order(const struct node *left, const struct node *right)
{
	if (left->kind == NODE_STRING)
		return strcmp(left->text, right->text);
	uint64_t bias = left->type->is_signed ? UINT64_C(1) << 63 : 0;
	return (left->value + bias > right->value + bias) -
	       (left->value + bias < right->value + bias);
}

static bool order_satisfies(enum operator_id op, int order)
{
	switch (op) {
	case OPERATOR_EQUAL:
		return order == 0;
	case OPERATOR_NOT_EQUAL:
		return order != 0;
	case OPERATOR_LESS:
		return order < 0;
	case OPERATOR_LESS_EQUAL:
		return order <= 0;
	case OPERATOR_GREATER:
		return order > 0;
	default:
		return order >= 0;
	}
}

const struct node *node_compare(struct compiler *compiler, enum operator_id op,
                                const struct type *type, const struct node *left,
                                const struct node *right, struct position position)
{
	left = node_convert(compiler, left, type);
	right = node_convert(compiler, right, type);
	if (left->kind == right->kind && (left->kind == NODE_INTEGER || left->kind == NODE_STRING))
		return node_integer(compiler, &type_int,
		                    order_satisfies(op, constant_order(left, right)), position);
	return operation(compiler, NODE_COMPARE, op, &type_int, left, right, position);
}

const struct node *node_logical(struct compiler *compiler, enum operator_id op,
                                const struct node *left, const struct node *right,
                                struct position position)
{
	bool deciding = op == OPERATOR_LOGICAL_OR;
	if (left->kind == NODE_INTEGER && (left->value != 0) == deciding)
		return node_integer(compiler, &type_int, deciding, position);
	if (left->kind == NODE_INTEGER && right->kind == NODE_INTEGER)
		return node_integer(compiler, &type_int, right->value != 0, position);
	return operation(compiler, NODE_LOGICAL, op, &type_int, left, right, position);
}
