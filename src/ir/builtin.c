/* Lowers D's predefined variables. */
#include "ir/lowering.h"

static struct ir_value read_context(struct lowering *lowering, int32_t offset,
                                    const struct type *type)
{
	return ir_load(lowering->function, ir_thread(offset), type->size, type->is_signed);
}

static struct ir_value read_argument(struct lowering *lowering, int32_t number)
{
	struct ir_value word = read_context(lowering, GS_CONTEXT(args) + 8 * number, &type_int64);
	struct argument_form form = lowering->forms[number];
	return form.size ? lower_fetch(lowering, word, form.size, form.is_signed) : word;
}

struct ir_value lower_builtin(struct lowering *lowering, const struct builtin *builtin)
{
	switch (builtin->id) {
	case BUILTIN_ARG0 ... BUILTIN_ARG11:
		break;
	case BUILTIN_PID:
		return read_context(lowering, GS_CONTEXT(pid), builtin->type);
	case BUILTIN_TID:
		return read_context(lowering, GS_CONTEXT(tid), builtin->type);
	case BUILTIN_ERRNO:
		return read_context(lowering, GS_CONTEXT(error_number), builtin->type);
	case BUILTIN_ID:
		return read_context(lowering, GS_CONTEXT(probe), builtin->type);
	case BUILTIN_EXECNAME:
		return ir_address(lowering->function, ir_thread(GS_CONTEXT(execname)));
	case BUILTIN_CPU:
		return lower_call(lowering, IR_ROUTINE_CPU, NO_OPERANDS);
	case BUILTIN_TIMESTAMP:
		return lower_call(lowering, IR_ROUTINE_TIMESTAMP, NO_OPERANDS);
	case BUILTIN_WALLTIMESTAMP:
		return lower_call(lowering, IR_ROUTINE_WALLTIMESTAMP, NO_OPERANDS);
	case BUILTIN_PROBEPROV ... BUILTIN_PROBENAME:
		return lower_string_call(lowering, IR_ROUTINE_PROBE_PART,
		                         OPERANDS(ir_constant(builtin->id - BUILTIN_PROBEPROV)));
	}
	return read_argument(lowering, (int32_t)builtin->id - BUILTIN_ARG0);
}
