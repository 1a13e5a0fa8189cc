#include "unit.h"

#include <string.h>

#include "ir/program.h"
#include "lang/lang.h"

static struct lang_settings settings;
static struct program *source;
static struct ir_program *program;
static struct error err;

static int lay_out(const char *text, uint32_t string_size)
{
	settings.string_size = string_size;
	source = program_create(&settings);
	program = NULL;
	if (program_parse(source, SOURCE_SCRIPT, "test.d", text, strlen(text), &err) < 0 ||
	    program_check(source, &err) < 0)
		fail_msg("%s", err.message);
	return ir_program_create(source, &program, &err);
}

static void release(void)
{
	ir_program_destroy(program);
	program_destroy(source);
}

static void probe_names_travel_as_one_word(void **state)
{
	assert_int_equal(
		lay_out("a { @[probefunc] = count(); @[\"x\"] = count(); }"
	                "b { @[probefunc] = count(); printf(\"%s %d\", probename, arg3); }",
	                0),
		0);
	const struct program_desc *desc = ir_program_desc(program);
	assert_int_equal(desc->shape_count, 2);
	assert_int_equal(desc->shapes[0].keys[0].kind, VALUE_PROBE_FUNCTION);
	assert_int_equal(desc->shapes[1].keys[0].kind, VALUE_STRING);
	assert_int_equal(desc->aggregations[0].keys[0].kind, VALUE_STRING);
	assert_int_equal(desc->actions[0].values[0].kind, VALUE_PROBE_NAME);
	assert_int_equal(desc->record_max, 24);
	assert_int_equal(ir_clause_arguments(program, 1), 1 << 3);
	release();
}

static void expect_refusal(const char *text, uint32_t string_size, const char *reason)
{
	assert_int_equal(lay_out(text, string_size), -1);
	if (!strstr(err.message, reason))
		fail_msg("%s", err.message);
	release();
}

static void what_cannot_fit_is_refused(void **state)
{
	expect_refusal("a { tracemem(arg0, 0x7fffffffffff); }", 0, "record would take more than");
	expect_refusal("a { @[execname, execname, execname, execname] = count(); }", 65536,
	               "lower strsize");
}

UNIT_TESTS(cmocka_unit_test(probe_names_travel_as_one_word),
           cmocka_unit_test(what_cannot_fit_is_refused))
