/* The short paths for strings and keys give what the long ones do. */
#include "unit.h"

#include <string.h>

#include "script.h"

static void note_reuse(void *argument, const char *step, const struct ir_function *function)
{
	*(bool *)argument |= strcmp(step, "reuse strings") == 0;
}

/* With the passes on and off. Says whether a copy was reused. */
static bool expect_with_texts(const char *text, const char *output, int faults)
{
	bool reused = false;
	for (int optimized = 0; optimized <= 1; optimized++) {
		char first[] = "the first text", second[] = "second";
		struct script *script = script_create(text, optimized);
		if (optimized)
			code_set_options(
				script->code,
				(struct code_options){ .observer = { note_reuse, &reused } });
		script_fire(script, PROBE_ENTRY, (int64_t)first, (int64_t)second, 8);
		script_fire(script, PROBE_ENTRY, (int64_t)second, (int64_t)first, 8);
		assert_string_equal(script_output(script), output);
		int found = 0;
		for (const char *at = buffer_text(&script->messages);
		     (at = strstr(at, "invalid address")); at++)
			found++;
		assert_int_equal(found, faults);
		script_destroy(script);
	}
	return reused;
}

static void a_copy_outlives_the_temporaries_of_later_statements(void **state)
{
	assert_true(expect_with_texts(
		"entry /copyinstr(arg0) == \"second\"/ { printf(\"%s;\", copyinstr(arg1)); }"
		"entry { printf(\"%s;\", strjoin(toupper(copyinstr(arg1)), copyinstr(arg0)));"
		"  printf(\"%s %s %s\\n\", copyinstr(arg0, 3), stringof(arg0), copyinstr(arg1)); }",
		"SECONDthe first text;the the first text second\n"
		"the first text;THE FIRST TEXTsecond;sec second the first text\n",
		0));
}

static void more_repeats_than_rooms_stay_apart(void **state)
{
	assert_true(expect_with_texts(
		"entry { printf(\"%s %s %s %s %s|\", copyinstr(arg0, 1), copyinstr(arg0, 2),"
		"  copyinstr(arg0, 3), copyinstr(arg0, 4), copyinstr(arg0, 5));"
		"  printf(\"%s %s %s %s %s\\n\", copyinstr(arg0, 5), copyinstr(arg0, 4),"
		"  copyinstr(arg0, 3), copyinstr(arg0, 2), copyinstr(arg0, 1)); }",
		"t th the the  the f|the f the  the th t\n"
		"s se sec seco secon|secon seco sec se s\n",
		0));
}

static void each_clause_has_its_own_fault(void **state)
{
	assert_true(expect_with_texts("entry { trace(copyinstr(arg2)); }"
	                              "entry { trace(copyinstr(arg2)); }",
	                              "", 4));
}

static void a_write_is_seen_by_the_next_copy(void **state)
{
	assert_false(expect_with_texts(
		"#pragma D option destructive\n"
		"entry { printf(\"%s>\", copyinstr(arg0)); copyoutstr(\"new\", arg0, 4);"
		"  printf(\"%s;\", copyinstr(arg0)); }",
		"the first text>new;second>new;", 0));
}

static void literals_are_compared_at_every_length(void **state)
{
	static const char alphabet[] = "abcdefghijklmnopqrstuvwxyz0123456789"
				       "ABCDEFGHIJKLMNOPQRSTUVWXYZ+-*/=<>!?";
	static const int lengths[] = { 1, 7, 8, 9, 15, 16, 17, 63, 64 };
	for (size_t i = 0; i < ARRAY_LENGTH(lengths); i++) {
		int n = lengths[i];
		char *text =
			xasprintf("self string unset; inline string text = \"%.*s\";"
		                  "BEGIN { this->all = \"%s\"; this->s = substr(this->all, 0, %d);"
		                  "  printf(\"%%d%%d%%d\", this->s == text, text == this->s, "
		                  "this->s != text);"
		                  "  printf(\" %%d%%d\", substr(this->all, 0, %d) == text,"
		                  "    substr(this->all, 0, %d) == text);"
		                  "  this->s[%d] = '#';"
		                  "  printf(\" %%d%%d\", this->s == text, self->unset != text); }",
		                  n, alphabet, alphabet, n, n - 1, n + 1, n - 1);
		expect_output(text, "110 00 01", NULL);
		free(text);
	}
}

/* The index is the target's to scribble on. An entry that it has lost is entered again. */
static void a_wild_index_loses_no_count(void **state)
{
	static const uint32_t slots[] = { 1, 3, 6, 1u << 28, UINT32_MAX };
	struct script *script = script_create("entry { @a[arg0] = count(); @b[arg0] = count(); }"
	                                      "END { printa(\"%d %@d %@d;\", @a, @b); }",
	                                      true);
	const struct layout *layout = area_layout(script->area);
	uint32_t *index = (void *)((char *)area_lane(script->area, script->lane) + layout->index);
	for (size_t i = 0; i < ARRAY_LENGTH(slots); i++) {
		script_fire(script, PROBE_ENTRY, 7);
		script_fire(script, PROBE_ENTRY, 7);
		script_fire(script, PROBE_ENTRY, 8);
		for (uint32_t slot = 0; slot < layout->index_slots; slot++)
			index[slot] = slots[i];
	}
	script_fire(script, PROBE_ENTRY, 7);
	script_fire(script, PROBE_END, 0);
	assert_string_equal(script_output(script), "8 5 5;7 11 11;");
	script_destroy(script);
}

UNIT_TESTS(cmocka_unit_test(a_wild_index_loses_no_count),
           cmocka_unit_test(a_copy_outlives_the_temporaries_of_later_statements),
           cmocka_unit_test(more_repeats_than_rooms_stay_apart),
           cmocka_unit_test(each_clause_has_its_own_fault),
           cmocka_unit_test(a_write_is_seen_by_the_next_copy),
           cmocka_unit_test(literals_are_compared_at_every_length))
