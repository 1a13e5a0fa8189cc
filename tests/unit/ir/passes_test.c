#include "unit.h"

#include <string.h>

#include "ir/passes.h"

static void add_return(struct ir_function *function)
{
	ir_add(function, (struct ir_instruction){ .op = IR_RETURN });
}

static struct ir_value load_slot(struct ir_function *function, int32_t offset)
{
	return ir_load(function, ir_thread(offset), 8, false);
}

static void expect_optimized(struct ir_function *function, const char *expected)
{
	struct buffer dump = { 0 };
	struct error err;
	add_return(function);
	ir_optimize(function, (struct ir_observer){ 0 });
	assert_int_equal(ir_check(function, &err), 0);
	ir_dump(function, &dump);
	assert_string_equal(buffer_text(&dump), expected);
	buffer_deinit(&dump);
	ir_function_deinit(function);
}

static void a_constant_branch_takes_its_dead_arm_away(void **state)
{
	struct ir_function function = { 0 };
	struct ir_value chosen = ir_new_temp(&function);
	uint32_t end = ir_new_label(&function);
	ir_move(&function, chosen, ir_constant(20));
	ir_branch(&function, IR_ABOVE, ir_constant(-1), ir_constant(1), end);
	ir_move(&function, chosen, load_slot(&function, 0));
	ir_label(&function, end);
	ir_store(&function, ir_thread(8), 4, ir_binary(&function, IR_MUL, chosen, ir_constant(3)));
	expect_optimized(&function, " store.4 thread[8] 60\n return\n");
}

static void a_predicate_becomes_one_branch(void **state)
{
	struct ir_function function = { 0 };
	uint32_t end = ir_new_label(&function);
	struct ir_value less =
		ir_compare(&function, IR_LESS, ir_constant(5), load_slot(&function, 0));
	ir_branch(&function, IR_EQUAL, ir_extend(&function, less, 4, true), ir_constant(0), end);
	ir_add_to(&function, ir_pointed(ir_address(&function, ir_thread(16)), 8), ir_constant(1));
	ir_label(&function, end);
	expect_optimized(&function,
	                 " branch <= thread[0] 5 L0\n add_to.8 thread[24] 1\nL0:\n return\n");
}

static void a_load_does_not_move_past_a_store(void **state)
{
	struct ir_function function = { 0 };
	struct ir_value old = load_slot(&function, 0);
	ir_store(&function, ir_thread(0), 8, ir_constant(1));
	ir_store(&function, ir_thread(8), 8, ir_binary(&function, IR_MUL, old, ir_constant(8)));
	expect_optimized(&function, " t0 = load.8 thread[0]\n store.8 thread[0] 1\n"
	                            " t1 = shift_left t0 3\n store.8 thread[8] t1\n return\n");
}

static void a_copy_keeps_the_value_that_its_source_had(void **state)
{
	struct ir_function function = { 0 };
	struct ir_value changing = load_slot(&function, 0), copy = ir_new_temp(&function);
	ir_move(&function, copy, changing);
	ir_move(&function, changing, ir_constant(1));
	ir_store(&function, ir_pointed(changing, 0), 8, copy);
	expect_optimized(&function, " t0 = load.8 thread[0]\n t1 = move t0\n t0 = move 1\n"
	                            " store.8 memory[0 + t0] t1\n return\n");
}

static void expect_flaw(struct ir_function *function, const char *flaw)
{
	struct error err;
	assert_int_equal(ir_check(function, &err), -1);
	assert_string_equal(err.message, flaw);
	ir_function_deinit(function);
	*function = (struct ir_function){ 0 };
}

static void the_checker_finds_flaws(void **state)
{
	struct ir_function function = { 0 };
	uint32_t label = ir_new_label(&function);
	ir_branch(&function, IR_EQUAL, load_slot(&function, 0), ir_constant(0), label);
	struct ir_value sometimes = load_slot(&function, 8);
	ir_label(&function, label);
	ir_store(&function, ir_thread(0), 8, sometimes);
	expect_flaw(&function, "instruction 4 (STORE) reads a temporary that may be unset");

	ir_label(&function, ir_new_label(&function));
	ir_jump(&function, 0);
	expect_flaw(&function, "instruction 1 (JUMP) names a label that does not lie ahead");

	ir_jump(&function, ir_new_label(&function));
	expect_flaw(&function, "label 0 is missing");

	ir_store(&function, ir_thread(0), 3, ir_constant(0));
	expect_flaw(&function, "instruction 0 (STORE) has a bad size");

	load_slot(&function, 0);
	expect_flaw(&function, "the function does not return");
}

UNIT_TESTS(cmocka_unit_test(a_constant_branch_takes_its_dead_arm_away),
           cmocka_unit_test(a_predicate_becomes_one_branch),
           cmocka_unit_test(a_load_does_not_move_past_a_store),
           cmocka_unit_test(a_copy_keeps_the_value_that_its_source_had),
           cmocka_unit_test(the_checker_finds_flaws))
