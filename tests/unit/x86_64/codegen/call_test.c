/* Calls from IR made by hand, with their operands in every sort of disorder. */
#include "unit.h"

#include "script.h"
#include "x86_64/codegen/allocate.h"
#include "x86_64/codegen/emit.h"

enum {
	VALUES_MAX = 16,
	RESULT = 0x77
};

static struct {
	int64_t operands[IR_OPERANDS_MAX], kept[VALUES_MAX], result, stack;
} seen;

static struct ir_place at(void *pointer)
{
	return ir_pointed(ir_constant((intptr_t)pointer), 0);
}

/* Notes its operands and its stack, and destroys all that it may. */
static uint32_t append_callee(struct buffer *out)
{
	uint32_t start = out->size;
	encode_constant(out, RAX, (uintptr_t)&seen);
	for (int i = 0; i < IR_OPERANDS_MAX; i++)
		encode_store(out, at_reg(RAX, 8 * i), argument_regs[i], 8);
	encode_lea(out, RCX, at_reg(RSP, 8));
	encode_store(out, at_reg(RAX, offsetof(__typeof__(seen), stack)), RCX, 8);
	for (enum reg reg = 0; reg < REG_COUNT; reg++)
		if (CALLER_SAVED_REGS & REG_BIT(reg))
			encode_constant(out, reg, RESULT);
	encode_ret(out);
	return start;
}

static void build_caller(struct ir_function *function, size_t count, const size_t *picks, bool rare)
{
	struct ir_value values[VALUES_MAX];
	struct ir_instruction call = { .op = IR_CALL, .routine = IR_ROUTINE_GUARDED };
	for (size_t i = 0; i < count; i++) {
		values[i] = ir_new_temp(function);
		ir_move(function, values[i], ir_constant(100 + (int64_t)i));
	}
	for (size_t i = 0; i < IR_OPERANDS_MAX; i++)
		call.operands[i] = values[picks[i]];
	if (rare)
		ir_rare_label(function, ir_new_label(function));
	struct ir_value result = ir_add(function, call);
	ir_label(function, ir_new_label(function));
	ir_store(function, at(&seen.result), 8, result);
	for (size_t i = 0; i < count; i++)
		ir_store(function, at(&seen.kept[i]), 8, values[i]);
	ir_add(function, (struct ir_instruction){ .op = IR_RETURN });
}

static void operands_arrive_and_live_values_survive(void **state)
{
	struct script *script = script_create("entry {}", true);
	struct buffer *region = code_region(script->code);
	struct linkage linkage = { .routines[IR_ROUTINE_GUARDED] = append_callee(region),
		                   .parking = ir_spare_slot(script->program) };
	unsigned seed = 1;
	for (size_t round = 0; round < 1000; round++) {
		size_t count = 1 + round / 2 % VALUES_MAX, picks[IR_OPERANDS_MAX];
		for (size_t i = 0; i < IR_OPERANDS_MAX; i++)
			picks[i] = rand_r(&seed) % count;
		struct ir_function function = { 0 };
		build_caller(&function, count, picks, round % 2);
		seen = (__typeof__(seen)){ 0 };
		script_run(script, emit_function(region, &function, &linkage).offset, PROBE_ENTRY,
		           (int64_t[PROBE_ARGS_MAX]){ 0 });
		ir_function_deinit(&function);
		for (size_t i = 0; i < IR_OPERANDS_MAX; i++)
			assert_int_equal(seen.operands[i], 100 + picks[i]);
		for (size_t i = 0; i < count; i++)
			assert_int_equal(seen.kept[i], 100 + i);
		assert_int_equal(seen.result, RESULT);
		assert_int_equal(seen.stack % 16, 0);
	}
	script_destroy(script);
}

UNIT_TESTS(cmocka_unit_test(operands_arrive_and_live_values_survive))
