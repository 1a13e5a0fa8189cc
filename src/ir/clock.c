/* The pass that reads the clock without a call. */
#include "ir/passes.h"

#include <string.h>

#include "abi/area.h"

static bool reads_clock(const struct ir_instruction *instruction)
{
	return instruction->op == IR_CALL && instruction->routine == IR_ROUTINE_TIMESTAMP;
}

/* `time` is 0 until the firing's first reading, which the later ones repeat. */
static void read_once(struct ir_function *function, struct ir_value time, bool is_first)
{
	uint32_t known = ir_new_label(function);
	if (!is_first)
		ir_branch(function, IR_UNEQUAL, time, ir_constant(0), known);
	ir_add(function, (struct ir_instruction){ .op = IR_CLOCK, .result = time });
	ir_label(function, known);
}

bool ir_inline_clock(struct ir_function *function)
{
	size_t readings = 0;
	vec_for_each(instruction, &function->code) {
		if (instruction->op == IR_CALL && !reads_clock(instruction))
			return false;
		readings += reads_clock(instruction);
	}
	if (!readings)
		return false;

	struct ir_function old = { .code = function->code };
	memset(&function->code, 0, sizeof function->code);
	uint32_t give_up = ir_new_label(function);
	ir_branch(function, IR_EQUAL,
	          ir_load(function, ir_thread(GS_CONTEXT(runtime.clock.scale)), 8, false),
	          ir_constant(0), give_up);
	struct ir_value time = ir_new_temp(function);
	if (readings > 1)
		ir_move(function, time, ir_constant(0));
	bool is_first = true;
	vec_for_each(instruction, &old.code) {
		if (!reads_clock(instruction)) {
			vec_push(&function->code, *instruction);
			continue;
		}
		read_once(function, time, is_first);
		is_first = false;
		if (instruction->result.kind)
			ir_move(function, instruction->result, time);
	}
	ir_rare_label(function, give_up);
	ir_add(function, (struct ir_instruction){ .op = IR_CALL, .routine = IR_ROUTINE_GUARDED });
	ir_add(function, (struct ir_instruction){ .op = IR_RETURN });
	ir_function_deinit(&old);
	return true;
}
