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

static struct ir_value read_fact(struct lowering *lowering, enum fact fact, const struct type *type)
{
	return lower_wrap(
		lowering,
		lower_call(lowering, IR_ROUTINE_FACT, OPERANDS(ir_constant(fact), ir_constant(0))),
		type);
}

static struct ir_value read_caller(struct lowering *lowering)
{
	bool walks = lowering->program->source->clauses[lowering->clause_index].usage.walks_stack;
	return lower_call(lowering, walks ? IR_ROUTINE_WALKED_UCALLER : IR_ROUTINE_UCALLER,
	                  NO_OPERANDS);
}

/* Each probe has a run of numbers, one for each clause of the program. */
static struct ir_value enabled_probe_id(struct lowering *lowering)
{
	struct ir_function *function = lowering->function;
	int64_t clauses = (int64_t)lowering->program->source->clause_count;
	struct ir_value last =
		ir_binary(function, IR_MUL, read_context(lowering, GS_CONTEXT(probe), &type_uint),
	                  ir_constant(clauses));
	struct ir_value id = ir_binary(function, IR_SUB, last,
	                               ir_constant(clauses - 1 - lowering->clause_index));
	return lower_wrap(lowering, id, &type_uint);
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
	case BUILTIN_PPID:
		return read_fact(lowering, FACT_PPID, builtin->type);
	case BUILTIN_UID:
		return read_fact(lowering, FACT_UID, builtin->type);
	case BUILTIN_GID:
		return read_fact(lowering, FACT_GID, builtin->type);
	case BUILTIN_EPID:
		return enabled_probe_id(lowering);
	case BUILTIN_VTIMESTAMP:
		return lower_call(lowering, IR_ROUTINE_VTIMESTAMP, NO_OPERANDS);
	case BUILTIN_UCALLER:
		return read_caller(lowering);
	case BUILTIN_USTACKDEPTH:
		return lower_call(lowering, IR_ROUTINE_USTACKDEPTH, NO_OPERANDS);
	case BUILTIN_UTAG:
		return lower_string_call(lowering, IR_ROUTINE_UTAG, NO_OPERANDS);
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
