/* Lowers operators and constants, and sends every other node to the file that knows it. */
#include "ir/lowering.h"

#include <string.h>
#include <sys/param.h>

/* A longer literal is compared by a call. */
#define COMPARED_INLINE_MAX 64

struct ir_value lower_wrap(struct lowering *lowering, struct ir_value value,
                           const struct type *type)
{
	return ir_extend(lowering->function, value, type->size, type->is_signed);
}

struct ir_value lower_arithmetic(struct lowering *lowering, enum operator_id op,
                                 const struct type *type, struct ir_value left,
                                 struct ir_value right)
{
	static const enum ir_op ops[] = {
		[OPERATOR_ADD] = IR_ADD,
		[OPERATOR_SUBTRACT] = IR_SUB,
		[OPERATOR_MULTIPLY] = IR_MUL,
		[OPERATOR_DIVIDE] = IR_DIVIDE,
		[OPERATOR_REMAINDER] = IR_REMAINDER,
		[OPERATOR_AND] = IR_AND,
		[OPERATOR_OR] = IR_OR,
		[OPERATOR_XOR] = IR_XOR,
		[OPERATOR_SHIFT_LEFT] = IR_SHIFT_LEFT,
		[OPERATOR_SHIFT_RIGHT] = IR_SHIFT_RIGHT,
	};
	bool divides = op == OPERATOR_DIVIDE || op == OPERATOR_REMAINDER;
	if (divides && (right.kind != IR_CONSTANT || right.number == 0))
		lower_require(lowering, right, IR_UNEQUAL, 0, FAULT_DIVIDE_BY_ZERO);
	struct ir_instruction instruction = {
		.op = ops[op],
		.operands = { left, right },
		.is_signed = type->is_signed && (divides || op == OPERATOR_SHIFT_RIGHT),
	};
	return lower_wrap(lowering, ir_add(lowering->function, instruction), type);
}

static struct ir_value lower_binary(struct lowering *lowering, const struct node *node)
{
	struct ir_value left = lower_expression(lowering, node->operands[0]);
	struct ir_value right = lower_expression(lowering, node->operands[1]);
	return lower_arithmetic(lowering, node->op, node->type, left, right);
}

static enum ir_relation relation_of(enum operator_id op, bool is_signed)
{
	static const enum ir_relation relations[][2] = {
		[OPERATOR_EQUAL] = { IR_EQUAL, IR_EQUAL },
		[OPERATOR_NOT_EQUAL] = { IR_UNEQUAL, IR_UNEQUAL },
		[OPERATOR_LESS] = { IR_BELOW, IR_LESS },
		[OPERATOR_LESS_EQUAL] = { IR_NOT_ABOVE, IR_NOT_GREATER },
		[OPERATOR_GREATER] = { IR_ABOVE, IR_GREATER },
		[OPERATOR_GREATER_EQUAL] = { IR_NOT_BELOW, IR_NOT_LESS },
	};
	return relations[op][is_signed];
}

/* Scripts test for an unset string with "" as often as with NULL, so against either constant only
 * the length counts. */
static bool is_empty_text(const struct node *node)
{
	return node->kind == NODE_STRING && !*node->text;
}

static bool is_short_text(const struct node *node)
{
	return node->kind == NODE_STRING && strlen(node->text) < COMPARED_INLINE_MAX;
}

/* Yields 0 if they are equal. A word is read only if those before it have shown that it exists. */
static struct ir_value differ_from_text(struct ir_function *function, struct ir_value string,
                                        const char *text)
{
	struct ir_value difference = ir_new_temp(function);
	uint32_t end = ir_new_label(function);
	size_t length = strlen(text);
	for (size_t at = 0; at <= length; at += 8) {
		int64_t wanted = 0;
		memcpy(&wanted, text + at, MIN(length - at, sizeof wanted));
		if (at)
			ir_branch(function, IR_UNEQUAL, difference, ir_constant(0), end);
		struct ir_value word =
			ir_load(function, ir_pointed(string, 8 + (int32_t)at), 8, false);
		ir_move(function, difference,
		        ir_binary(function, IR_XOR, word, ir_constant(wanted)));
	}
	ir_label(function, end);
	return difference;
}

static struct ir_value lower_compare(struct lowering *lowering, const struct node *node)
{
	const struct type *type = node->operands[0]->type;
	struct ir_value left = lower_expression(lowering, node->operands[0]);
	struct ir_value right = lower_expression(lowering, node->operands[1]);
	bool tests_equality = node->op == OPERATOR_EQUAL || node->op == OPERATOR_NOT_EQUAL;
	if (is_empty_text(node->operands[0]) || is_empty_text(node->operands[1])) {
		left = ir_load(lowering->function, ir_pointed(left, 0), 8, false);
		right = ir_load(lowering->function, ir_pointed(right, 0), 8, false);
	} else if (tests_equality && is_short_text(node->operands[1])) {
		left = differ_from_text(lowering->function, left, node->operands[1]->text);
		right = ir_constant(0);
	} else if (tests_equality && is_short_text(node->operands[0])) {
		left = differ_from_text(lowering->function, right, node->operands[0]->text);
		right = ir_constant(0);
	} else if (type_is_string(type)) {
		left = lower_call(lowering, IR_ROUTINE_STRING_COMPARE, OPERANDS(left, right));
		right = ir_constant(0);
	}
	enum ir_relation relation = relation_of(node->op, type_is_string(type) || type->is_signed);
	return ir_compare(lowering->function, relation, left, right);
}

void lower_condition(struct lowering *lowering, const struct node *node, bool wanted,
                     uint32_t label)
{
	struct ir_function *function = lowering->function;
	if (node->kind != NODE_LOGICAL) {
		ir_branch(function, wanted ? IR_UNEQUAL : IR_EQUAL,
		          lower_expression(lowering, node), ir_constant(0), label);
		return;
	}
	bool decisive = node->op == OPERATOR_LOGICAL_OR;
	uint32_t end = ir_new_label(function);
	lower_condition(lowering, node->operands[0], decisive, decisive == wanted ? label : end);
	lower_condition(lowering, node->operands[1], wanted, label);
	ir_label(function, end);
}

static struct ir_value lower_logical(struct lowering *lowering, const struct node *node)
{
	struct ir_function *function = lowering->function;
	struct ir_value result = ir_new_temp(function);
	uint32_t end = ir_new_label(function);
	ir_move(function, result, ir_constant(0));
	lower_condition(lowering, node, false, end);
	ir_move(function, result, ir_constant(1));
	ir_label(function, end);
	return result;
}

static struct ir_value lower_conditional(struct lowering *lowering, const struct node *node)
{
	struct ir_function *function = lowering->function;
	struct ir_value result = { 0 };
	if (node->type->kind != TYPE_VOID)
		result = ir_new_temp(function);
	uint32_t otherwise = ir_new_label(function), end = ir_new_label(function);
	lower_condition(lowering, node->operands[0], false, otherwise);
	for (size_t arm = 1; arm <= 2; arm++) {
		struct ir_value value = lower_expression(lowering, node->operands[arm]);
		if (result.kind)
			ir_move(function, result, value);
		ir_jump(function, end);
		ir_label(function, arm == 1 ? otherwise : end);
	}
	return result;
}

static struct ir_value lower_sequence(struct lowering *lowering, const struct node *node)
{
	struct ir_value last = { 0 };
	for (size_t i = 0; i < node->operand_count; i++)
		last = lower_expression(lowering, node->operands[i]);
	return last;
}

static struct ir_value lower_literal(struct lowering *lowering, const char *text)
{
	if (text == null_text)
		return lower_null_string(lowering);
	struct buffer string = { 0 };
	buffer_put_u64(&string, strlen(text));
	buffer_append(&string, text, strlen(text));
	struct ir_place place = ir_literal(lowering->function, string.bytes, string.size);
	buffer_deinit(&string);
	return ir_address(lowering->function, place);
}

static struct ir_value lower_conversion(struct lowering *lowering, const struct node *node)
{
	struct ir_value value = lower_expression(lowering, node->operands[0]);
	if (node->kind == NODE_STRING_AT)
		return lower_string_call(lowering, IR_ROUTINE_COPYINSTR,
		                         OPERANDS(value, ir_constant(-1)));
	if (node->kind == NODE_STRING_ADDRESS)
		return lower_checked_call(lowering, IR_ROUTINE_STRING_ADDRESS, OPERANDS(value));
	return lower_wrap(lowering, value, node->type);
}

struct ir_value lower_expression(struct lowering *lowering, const struct node *node)
{
	switch (node->kind) {
	case NODE_INTEGER:
		return ir_constant((int64_t)node->value);
	case NODE_STRING:
		return lower_literal(lowering, node->text);
	case NODE_BUILTIN:
		return lower_builtin(lowering, node->builtin);
	case NODE_VARIABLE:
	case NODE_DEREFERENCE:
	case NODE_MEMBER:
	case NODE_ELEMENT:
	case NODE_CHARACTER:
		return lower_read(lowering, node);
	case NODE_ADDRESS:
		return lower_address(lowering, node);
	case NODE_RECORD:
		return lower_record(lowering, node);
	case NODE_CONVERT:
	case NODE_STRING_AT:
	case NODE_STRING_ADDRESS:
		return lower_conversion(lowering, node);
	case NODE_BINARY:
		return lower_binary(lowering, node);
	case NODE_COMPARE:
		return lower_compare(lowering, node);
	case NODE_LOGICAL:
		return lower_logical(lowering, node);
	case NODE_CONDITIONAL:
		return lower_conditional(lowering, node);
	case NODE_SEQUENCE:
		return lower_sequence(lowering, node);
	case NODE_ASSIGN:
		return lower_assign(lowering, node);
	case NODE_UPDATE:
		return lower_update(lowering, node);
	case NODE_CALL:
		if (node->call.routine->class == ROUTINE_CLASS_SUBROUTINE)
			return lower_subroutine(lowering, node);
		lower_action(lowering, node);
		break;
	case NODE_AGGREGATE:
		lower_aggregate(lowering, node);
		break;
	case NODE_AGGREGATION:
	case NODE_IF:
		break;
	}
	return (struct ir_value){ 0 };
}
