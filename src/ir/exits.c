/* The pass that leaves rare calls to the whole function. */
#include "ir/passes.h"

static bool has_effect(const struct ir_instruction *instruction)
{
	return ir_has(instruction->op, IR_WRITES) ||
	       (ir_has(instruction->op, IR_YIELDS) && !ir_has(instruction->op, IR_PURE));
}

/* The length of a rare block that makes a call and is entered only by branches, or else 0. */
static size_t rare_call_at(const struct ir_function *function, size_t start)
{
	const struct ir_instruction *code = function->code.items;
	if (code[start].op != IR_LABEL || !code[start].is_rare ||
	    !ir_has(code[start - 1].op, IR_NEVER_NEXT))
		return 0;
	bool calls = false;
	size_t end = start + 1;
	for (; end < function->code.count && code[end].op != IR_LABEL; end++)
		calls |= code[end].op == IR_CALL;
	return calls ? end - start : 0;
}

/* Branches only go forward, so nothing has happened yet on any path into such a block. */
bool ir_exit_at_rare_calls(struct ir_function *function)
{
	const size_t count = function->code.count;
	for (size_t at = 0; at < count && !has_effect(&function->code.items[at]); at++) {
		size_t length = at ? rare_call_at(function, at) : 0;
		if (!length)
			continue;
		ir_rare_label(function, function->code.items[at].label);
		ir_add(function,
		       (struct ir_instruction){ .op = IR_CALL, .routine = IR_ROUTINE_GUARDED });
		ir_add(function, (struct ir_instruction){ .op = IR_RETURN });
		for (size_t i = 0; i < length; i++)
			function->code.items[at + i] = (struct ir_instruction){ .op = IR_NOTHING };
	}
	return ir_compact(function);
}
