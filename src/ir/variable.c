/* Reads and writes whole variables, and whole elements of associative arrays. */
#include "ir/place.h"

/* Up to this many bytes, stores are quicker than a call. */
#define CLEARED_INLINE_MAX 128

struct ir_place lower_variable_place(struct lowering *lowering, const struct variable *variable)
{
	const struct ir_program *program = lowering->program;
	int32_t offset = (int32_t)program->variable_offsets[variable->index];
	if (variable->scope == SCOPE_THREAD)
		return ir_thread(GS_THREAD_VARIABLES + offset);
	if (variable->scope == SCOPE_CLAUSE)
		return ir_thread(GS_LOCALS(&program->desc) + offset);
	struct ir_value area = ir_load(lowering->function, ir_thread(GS_CONTEXT(area)), 8, false);
	return ir_pointed(area, AREA_GLOBALS + offset);
}

struct ir_value variable_pointer(struct lowering *lowering, const struct variable *variable)
{
	static const enum pointer_space spaces[] = { [SCOPE_GLOBAL] = POINTER_GLOBALS,
		                                     [SCOPE_THREAD] = POINTER_THREAD,
		                                     [SCOPE_CLAUSE] = POINTER_LOCALS };
	uint32_t offset = lowering->program->variable_offsets[variable->index];
	return ir_constant((int64_t)POINTER_INTO(spaces[variable->scope], offset));
}

struct ir_value lower_null_string(struct lowering *lowering)
{
	return ir_address(lowering->function, ir_thread(GS_CONTEXT(null_string)));
}

void lower_require_text(struct lowering *lowering, struct ir_value string, struct ir_value offset)
{
	struct ir_function *function = lowering->function;
	uint32_t fine = ir_new_label(function);
	ir_branch(function, IR_UNEQUAL, string, lower_null_string(lowering), fine);
	lower_require(lowering, offset, IR_BELOW, 0, FAULT_BAD_ADDRESS);
	ir_label(function, fine);
}

void lower_clear_local(struct lowering *lowering, const struct variable *variable)
{
	const struct type *type = variable->type;
	/* Of a string: the mark, the length and the first word of text. */
	uint32_t size = type_is_string(type) ? STRING_MARK_SIZE + STRING_SIZE(0) : type->size;
	if (size > CLEARED_INLINE_MAX) {
		lower_call(lowering, IR_ROUTINE_STORE_TEXT,
		           OPERANDS(variable_pointer(lowering, variable), ir_constant(size),
		                    lower_null_string(lowering)));
		return;
	}
	struct ir_place place = lower_variable_place(lowering, variable);
	for (int32_t offset = 0; offset < (int32_t)size; offset += 8)
		ir_store(lowering->function, ir_further(place, offset), 8, ir_constant(0));
}

struct ir_value call_array(struct lowering *lowering, enum ir_routine routine,
                           const struct place *place, struct ir_value first, struct ir_value second,
                           struct ir_value third)
{
	const struct variable *variable = place->variable;
	uint32_t array = lowering->program->variable_offsets[variable->index];
	if (variable->scope == SCOPE_THREAD)
		array += ARRAY_THREAD_LOCAL;
	struct key key = lower_key(lowering, place->keys, variable->keys.count);
	const struct ir_value *operands =
		OPERANDS(ir_constant(array), key.start, key.end, first, second, third);
	switch (routine) {
	case IR_ROUTINE_ARRAY_LOAD_STRING:
		return lower_string_call(lowering, routine, operands);
	case IR_ROUTINE_ARRAY_COPY_OUT:
	case IR_ROUTINE_ARRAY_COPY_IN:
		return lower_checked_call(lowering, routine, operands);
	default:
		return lower_call(lowering, routine, operands);
	}
}

/* A string's mark is 0 while it is as it began: null in self->, and otherwise not null. */
static bool begins_null(const struct variable *variable)
{
	return variable->scope == SCOPE_THREAD;
}

static struct ir_value read_string(struct lowering *lowering, const struct variable *variable)
{
	struct ir_function *function = lowering->function;
	struct ir_place mark = lower_variable_place(lowering, variable);
	struct ir_value result = ir_new_temp(function);
	uint32_t end = ir_new_label(function);
	ir_move(function, result, lower_null_string(lowering));
	ir_branch(function, begins_null(variable) ? IR_EQUAL : IR_UNEQUAL,
	          ir_load(function, mark, 8, false), ir_constant(0), end);
	struct ir_value string = ir_address(function, ir_further(mark, STRING_MARK_SIZE));
	if (variable->scope != SCOPE_CLAUSE || lowering->copies_local_strings)
		string = lower_string_call(lowering, IR_ROUTINE_STRING_LOAD, OPERANDS(string));
	ir_move(function, result, string);
	ir_label(function, end);
	return result;
}

static void write_string(struct lowering *lowering, const struct variable *variable,
                         struct ir_value string)
{
	struct ir_function *function = lowering->function;
	struct ir_place mark = lower_variable_place(lowering, variable);
	struct ir_place text = ir_further(mark, STRING_MARK_SIZE);
	lower_put(lowering, &text, (struct item){ .value = string, .is_string = true });
	ir_store(function, mark, 8,
	         ir_compare(function, begins_null(variable) ? IR_UNEQUAL : IR_EQUAL, string,
	                    lower_null_string(lowering)));
}

struct ir_value variable_read(struct lowering *lowering, const struct place *place)
{
	const struct variable *variable = place->variable;
	const struct type *type = variable->type;
	if (variable->keys.count) {
		enum ir_routine load =
			type_is_string(type) ? IR_ROUTINE_ARRAY_LOAD_STRING : IR_ROUTINE_ARRAY_LOAD;
		struct ir_value value =
			call_array(lowering, load, place, NO_VALUE, NO_VALUE, NO_VALUE);
		return type_is_string(type) ? value : lower_wrap(lowering, value, type);
	}
	if (type_is_string(type))
		return read_string(lowering, variable);
	return ir_load(lowering->function, lower_variable_place(lowering, variable), type->size,
	               type->is_signed);
}

void variable_write(struct lowering *lowering, const struct place *place, struct ir_value value)
{
	const struct variable *variable = place->variable;
	bool is_string = type_is_string(variable->type);
	if (variable->keys.count)
		call_array(lowering,
		           is_string ? IR_ROUTINE_ARRAY_STORE_STRING : IR_ROUTINE_ARRAY_STORE,
		           place, value, NO_VALUE, NO_VALUE);
	else if (is_string)
		write_string(lowering, variable, value);
	else
		ir_store(lowering->function, lower_variable_place(lowering, variable),
		         variable->type->size, value);
}
