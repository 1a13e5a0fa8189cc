/* What code.h promises to the caller of a firing function. */
#include "unit.h"

#include <string.h>

#include "script.h"
#include "x86_64/encode/encode.h"

enum {
	MARK = 0x5a5a00,
	STACK_WORDS = 64
};

/* What the caller below sees. */
static uint64_t regs_after[REG_COUNT];
static uint8_t foreign_stack[8 * STACK_WORDS];

static void for_each_reg(struct buffer *out, void (*encode)(struct buffer *, enum reg), bool down)
{
	for (unsigned i = 0; i < REG_COUNT; i++) {
		enum reg reg = down ? REG_COUNT - 1 - i : i;
		if (reg != RSP)
			encode(out, reg);
	}
}

static void mark(struct buffer *out, enum reg reg)
{
	encode_constant(out, reg, MARK + reg);
}

/* Appends a caller that marks every register, and calls a function that needs no stack on a small
 * and misaligned one. Where it then leaves the registers is `regs_after`. */
static uint32_t append_caller(struct buffer *out, struct firing_code code)
{
	uint32_t start = out->size;
	struct operand own = at_gs(GS_CONTEXT(engine.saved[RSP]));
	for_each_reg(out, encode_push, false);
	encode_store(out, own, RSP, 8);
	if (!code.needs_stack)
		encode_constant(out, RSP, (uintptr_t)foreign_stack + sizeof foreign_stack - 3);
	for_each_reg(out, mark, false);
	encode_aim(out, encode_call(out), code.offset);
	encode_constant(out, RSP, (uintptr_t)regs_after);
	for (enum reg reg = 0; reg < REG_COUNT; reg++)
		encode_store(out, at_reg(RSP, 8 * (int32_t)reg), reg, 8);
	encode_load(out, RSP, own, 8, false);
	for_each_reg(out, encode_pop, true);
	encode_ret(out);
	return start;
}

/* Fires with arg0 = 0 and then 1. */
static struct firing_code expect_contract(const char *text, const char *output)
{
	struct script *script = script_create(text, true);
	struct firing_code code = script_code(script, PROBE_ENTRY);
	uint32_t caller = append_caller(code_region(script->code), code);
	for (int64_t arg0 = 0; arg0 <= 1; arg0++) {
		static const uint8_t untouched[sizeof foreign_stack - 3 - 8];
		script_run(script, caller, PROBE_ENTRY, (int64_t[PROBE_ARGS_MAX]){ arg0, 6 });
		for (enum reg reg = 0; reg < REG_COUNT; reg++)
			if (reg != RSP && !(code.clobbered & REG_BIT(reg)))
				assert_int_equal(regs_after[reg], MARK + reg);
		assert_memory_equal(foreign_stack, untouched, sizeof untouched);
	}
	script_fire(script, PROBE_END, 0);
	assert_string_equal(script_output(script), output);
	assert_int_equal(code.clobbered & ~CALLER_SAVED_REGS, 0);
	script_destroy(script);
	return code;
}

static void a_plain_count_needs_no_register(void **state)
{
	struct firing_code code =
		expect_contract("entry { @ = count(); } END { printa(\"%@d\", @); }", "2");
	assert_int_equal(code.clobbered, 0);
	assert_int_equal(code.used_arguments, 0);
	assert_false(code.needs_stack);
}

static void a_predicate_hides_the_cost_of_its_body(void **state)
{
	struct firing_code code = expect_contract(
		"entry /arg0 == 1/ { printf(\"%d%s\", arg1, strjoin(probefunc, \"!\")); }"
		"entry /arg0 > 5 && arg2/ { trace(arg3); }",
		"6malloc!");
	assert_int_equal(code.clobbered, 0);
	assert_int_equal(code.used_arguments, 0xf);
	assert_false(code.needs_stack);
}

static void a_predicate_with_an_effect_runs_once(void **state)
{
	expect_contract("entry /++self->n/ { trace(self->n); }", "12");
}

static void faults_keep_the_registers(void **state)
{
	struct firing_code code = expect_contract("entry { self->n = arg1 / arg0; } ERROR { "
	                                          "trace(probename); } END { trace(self->n); }",
	                                          "ERROR6");
	assert_int_equal(code.clobbered & (REG_BIT(RSI) | REG_BIT(RDI) | REG_BIT(R8)), 0);
	assert_false(code.needs_stack);
}

static void values_that_outlive_calls_are_saved_by_the_function(void **state)
{
	struct firing_code code = expect_contract(
		"entry { trace(arg1 + (arg1 + (arg1 + (arg1 + (arg1 + (arg1 + (arg1 + (arg1 +"
		"strlen(probefunc) / arg0)))))))); }",
		"54");
	assert_true(code.needs_stack);
}

static void arguments_in_memory_are_read_only_when_used(void **state)
{
	int16_t number = -3;
	struct script *script =
		script_create("entry { printf(\"%d %d;\", arg0, arg2 ? arg1 : 0); }", true);
	script->forms[0] = (struct argument_form){ 2, true };
	script->forms[1] = (struct argument_form){ 1, false };
	script_fire(script, PROBE_ENTRY, (intptr_t)&number, (intptr_t)&number, 1);
	script_fire(script, PROBE_ENTRY, (intptr_t)&number, 8, 0);
	assert_string_equal(script_output(script), "-3 253;-3 0;");
	assert_string_equal(buffer_text(&script->messages), "");
	script_fire(script, PROBE_ENTRY, (intptr_t)&number, 8, 1);
	assert_string_equal(script_output(script), "-3 253;-3 0;");
	assert_non_null(strstr(buffer_text(&script->messages), "invalid address (0x8)"));
	script_destroy(script);
}

static void functions_are_shared_unless_a_used_form_differs(void **state)
{
	struct script *script = script_create("entry, return { trace(arg1); } return {}", true);
	uint32_t first = script_code(script, PROBE_ENTRY).offset;
	script->forms[0].size = 4;
	assert_int_equal(script_code(script, PROBE_ENTRY).offset, first);
	assert_int_not_equal(script_code(script, PROBE_RETURN).offset, first);
	script->forms[1].size = 4;
	assert_int_not_equal(script_code(script, PROBE_ENTRY).offset, first);
	script_destroy(script);
}

UNIT_TESTS(cmocka_unit_test(a_plain_count_needs_no_register),
           cmocka_unit_test(a_predicate_hides_the_cost_of_its_body),
           cmocka_unit_test(a_predicate_with_an_effect_runs_once),
           cmocka_unit_test(faults_keep_the_registers),
           cmocka_unit_test(values_that_outlive_calls_are_saved_by_the_function),
           cmocka_unit_test(arguments_in_memory_are_read_only_when_used),
           cmocka_unit_test(functions_are_shared_unless_a_used_form_differs))
