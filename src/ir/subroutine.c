/* Lowers calls of subroutines. */
#include <string.h>

#include "ir/lowering.h"

static const enum ir_routine runtime_routines[] = {
#define X(id, ...) [ROUTINE_##id] = IR_ROUTINE_##id,
	RUNTIME_SUBROUTINES(X)
#undef X
};

struct ir_value lower_subroutine(struct lowering *lowering, const struct node *node)
{
	const struct routine *routine = node->call.routine;
	size_t count = strlen(routine->parameters) - (strchr(routine->parameters, '|') != NULL);
	struct ir_value operands[IR_OPERANDS_MAX] = { 0 };
	for (size_t i = 0; i < count; i++)
		operands[i] = i < node->operand_count
		                      ? lower_expression(lowering, node->operands[i])
		                      : ir_constant(ARGUMENT_ABSENT);
	if (routine->id == ROUTINE_STRLEN)
		return ir_load(lowering->function, ir_pointed(operands[0], 0), 8, false);
	enum ir_routine target = runtime_routines[routine->id];
	if (type_is_integer(node->type))
		return lower_wrap(lowering, lower_call(lowering, target, operands), node->type);
	if (type_is_string(node->type))
		return lower_string_call(lowering, target, operands);
	return lower_checked_call(lowering, target, operands);
}
