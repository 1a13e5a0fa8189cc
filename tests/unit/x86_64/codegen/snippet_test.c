/* Which firings have a snippet, and what it asks of its caller. What they compute is checked by all
 * tests that use script_fire. */
#include "unit.h"

#include "script.h"
#include "x86_64/encode/encode.h"

static void expect_snippet(const char *text, struct snippet wanted)
{
	struct script *script = script_create(text, true);
	const struct snippet *snippet = script_code(script, PROBE_ENTRY).snippet;
	assert_non_null(snippet);
	assert_int_equal(snippet->exit_count, wanted.exit_count);
	assert_int_equal(snippet->used_arguments, wanted.used_arguments);
	assert_int_equal(snippet->reads_probe, wanted.reads_probe);
	assert_int_equal(snippet->clobbered & ~REG_BIT(RAX), wanted.clobbered);
	script_destroy(script);
}

static void a_firing_without_calls_is_a_snippet(void **state)
{
	expect_snippet("entry { @ = count(); }", (struct snippet){ 0 });
	expect_snippet("entry /arg2 == 7/ { self->n = arg11; }",
	               (struct snippet){ .used_arguments = 1 << 2 | 1 << 11 });
	expect_snippet("entry { self->n = id; }", (struct snippet){ .reads_probe = true });
}

static void of_another_only_the_predicates_are(void **state)
{
	expect_snippet("entry /arg0/ { trace(arg1); } entry /tid/ { trace(probefunc); }",
	               (struct snippet){ .exit_count = 2, .used_arguments = 1 });
}

static void a_lookup_that_misses_is_an_exit_unless_something_is_done(void **state)
{
	struct script *script = script_create("entry { @[arg0] = count(); }", true);
	const struct snippet *snippet = script_code(script, PROBE_ENTRY).snippet;
	assert_non_null(snippet);
	assert_true(snippet->exit_count > 0);
	script_destroy(script);

	script = script_create("entry { self->n++; @[arg0] = count(); }", true);
	assert_null(script_code(script, PROBE_ENTRY).snippet);
	script_destroy(script);
}

static void some_firings_have_none(void **state)
{
	static const char *const texts[] = { "entry { trace(arg0); }", "entry /1/ { trace(arg0); }",
		                             "entry { self->n = arg0 / arg1; }",
		                             "entry { trace(timestamp); }" };
	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
		struct script *script = script_create(texts[i], true);
		assert_null(script_code(script, PROBE_ENTRY).snippet);
		script_destroy(script);
	}
}

static void the_clock_is_read_inline_and_once(void **state)
{
	expect_snippet("entry { self->t = timestamp; }",
	               (struct snippet){ .exit_count = 1, .clobbered = REG_BIT(RDX) });
	struct script *script = script_create(
		"BEGIN { printf(\"%d\", (self->before = timestamp) > 0); }"
		"entry /arg0/ { self->a = timestamp; } entry { self->b = timestamp; }"
		"return { printf(\" %d%d%d\", self->a == self->b, self->b > self->before,"
		"                timestamp > self->b); self->before = timestamp; }",
		true);
	assert_non_null(script_code(script, PROBE_ENTRY).snippet);
	script_fire(script, PROBE_BEGIN, 0);
	for (int64_t arg0 = 1; arg0 >= 0; arg0--) {
		script_fire(script, PROBE_ENTRY, arg0);
		script_fire(script, PROBE_RETURN, 0);
	}
	assert_string_equal(script_output(script), "1 111 011");
	script_destroy(script);
}

UNIT_TESTS(cmocka_unit_test(a_firing_without_calls_is_a_snippet),
           cmocka_unit_test(of_another_only_the_predicates_are),
           cmocka_unit_test(a_lookup_that_misses_is_an_exit_unless_something_is_done),
           cmocka_unit_test(some_firings_have_none),
           cmocka_unit_test(the_clock_is_read_inline_and_once))
