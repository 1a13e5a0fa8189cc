/* Lowers calls of subroutines. */
#include "ir/lowering.h"

static const enum ir_routine runtime_routines[] = {
#define X(id, ...) [ROUTINE_##id] = IR_ROUTINE_##id,
	RUNTIME_SUBROUTINES(X)
#undef X
};

static void require_base(struct lowering *lowering, struct ir_value base)
{
	lower_require(lowering, base, IR_NOT_LESS, BASE_MIN, FAULT_ILLEGAL_OPERATION);
	lower_require(lowering, base, IR_NOT_GREATER, BASE_MAX, FAULT_ILLEGAL_OPERATION);
}

static struct ir_value lower_argument(struct lowering *lowering, const struct node *call,
                                      size_t index)
{
	if (index >= call->operand_count)
		return ir_constant(ARGUMENT_ABSENT);
	struct ir_value value = lower_expression(lowering, call->operands[index]);
	char letter = routine_parameter(call->call.routine, index);
	if (letter == 's')
		lower_require_text(lowering, value, ir_constant(0));
	if (letter == 'b')
		require_base(lowering, value);
	return value;
}

struct ir_value lower_subroutine(struct lowering *lowering, const struct node *node)
{
	const struct routine *routine = node->call.routine;
	struct ir_value operands[IR_OPERANDS_MAX] = { 0 };
	for (size_t i = 0; routine_parameter(routine, i); i++)
		operands[i] = lower_argument(lowering, node, i);
	if (routine->id == ROUTINE_STRLEN)
		return ir_load(lowering->function, ir_pointed(operands[0], 0), 8, false);
	enum ir_routine target = runtime_routines[routine->id];
	if (type_is_integer(node->type))
		return lower_wrap(lowering, lower_call(lowering, target, operands), node->type);
	if (type_is_string(node->type))
		return lower_string_call(lowering, target, operands);
	return lower_checked_call(lowering, target, operands);
}
