/* What D's constructs do when they run. */
#include "unit.h"

#include <string.h>

#include "script.h"

static void arithmetic_never_traps(void **state)
{
	expect_output(
		"BEGIN { m = -1; l = 1LL << 63; i = (int)0x80000000; c = 200;"
		"printf(\"%d %d %d %d %d %d\", l / m, l % m, i / m, i % m, l / -1, 1LL << c); }",
		"-9223372036854775808 0 -2147483648 0 -9223372036854775808 256", NULL);
}

static void updates_wrap_and_yield_in_every_kind_of_place(void **state)
{
	static const char *const places[] = { "g",           "self->t",    "this->l",
		                              "a[1, \"k\"]", "self->a[2]", "*this->p" };
	for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
		char *text = xasprintf("BEGIN { this->p = (char *)alloca(1); %1$s = (char)126;"
		                       "printf(\"%%d %%d %%d \", (%1$s)++, ++%1$s, %1$s);"
		                       "printf(\"%%d %%d %%d %%d\", %1$s -= 3, %1$s /= 5, "
		                       "(%1$s)--, %1$s <<= 3); }",
		                       places[i]);
		expect_output(text, "126 -128 -128 125 25 25 -64", NULL);
		free(text);
	}
}

static void only_the_chosen_operands_run(void **state)
{
	expect_output("BEGIN { z = 0; n = 0; z && n++; z || n++; n || n++; x = z ? n++ : n + 10;"
	              "printf(\"%d %d %d %d\", n, x, n && !z, z || !n); }",
	              "1 11 1 0", NULL);
	expect_output("BEGIN { z = 0; p = alloca(8); z ? copyinto(8, 1, p) : copyinto(8, 0, p);"
	              "trace(z ? copyinstr(8) : \"no\"); }",
	              "no", NULL);
}

static void strings_are_values(void **state)
{
	expect_output("BEGIN { g = \"/usr/lib/x.so\"; self->s = basename(g); this->s = dirname(g);"
	              "a[g] = strjoin(self->s, this->s); h = g; g = \"\";"
	              "printf(\"%s %s %s %d [%s]\", self->s, this->s, a[h], strlen(h), a[g]); }",
	              "x.so /usr/lib x.so/usr/lib 13 []", NULL);
	expect_output("BEGIN { this->s = \"old\"; trace(strjoin(this->s, this->s = \"new\"));"
	              "this->s = this->s; trace(this->s); }",
	              "oldnewnew", NULL);
	expect_output("BEGIN { a = \"abc\"; b = \"abd\";"
	              "printf(\"%d%d%d%d\", a < b, a >= b, a == \"abc\", a != NULL); }",
	              "1011", NULL);
}

static void characters_are_read_and_written(void **state)
{
	expect_output("BEGIN { s = \"hello\"; s[0] = 'j'; s[1]++; s[5] = '!'; trace(s); s[2] = 0;"
	              "printf(\" %s %c %d %c\", s, s[1], s[200], *(char *)s); }",
	              "jfllo! jf f 0 j", NULL);
	expect_output("BEGIN { s = \"a\"; i = -1; trace(s[i]); }", "", "index out of bounds");
	expect_output("BEGIN { s = \"a\"; i = 256; s[i] = 1; }", "", "index out of bounds");
}

static void keys_may_read_other_elements(void **state)
{
	expect_output("BEGIN { a[1, 2] = 3; a[3, 3] = 4; a[a[1, 2], a[3, 3]] = a[3, a[1, 2]] + 1;"
	              "printf(\"%d %d\", a[3, 4], a[4, 3]); }",
	              "5 0", NULL);
}

static void variables_live_as_their_scope_says(void **state)
{
	struct script *script = script_create(
		"entry /arg0/ { this->n = 7; this->s = \"set\"; }"
		"entry { g++; self->t++; self->a[1]++;"
		"printf(\"%d %d %d %d %s;\", g, self->t, self->a[1], this->n, this->s); }",
		true);
	script_fire(script, PROBE_ENTRY, 1);
	script_fire(script, PROBE_ENTRY, 0);
	script->lane = 1;
	script_fire(script, PROBE_ENTRY, 0);
	assert_string_equal(script_output(script), "1 1 1 7 set;2 2 2 0 ;3 1 1 0 ;");
	script_destroy(script);
}

static void builtins_describe_the_firing(void **state)
{
	struct script *script = script_create(
		"entry { this->t = timestamp; this->f = probefunc;"
		"printf(\"%d %d %d %d %s %d %d \", pid, tid, errno, id, execname, arg0, arg11);"
		"printf(\"%s:%s:%s:%s \", probeprov, probemod, probefunc, probename); }"
		"entry { printf(\"%s %d\", strjoin(this->f, probeprov), timestamp == this->t); }",
		true);
	script_fire(script, PROBE_ENTRY, -5, [11] = 11);
	assert_string_equal(script_output(script),
	                    "100 101 2 4 unit -5 11 pid100:libc:malloc:entry mallocpid100 1");
	script_destroy(script);
}

static void aggregations_fold_values(void **state)
{
	static const char *const keys[] = { "", "[1]", "[\"k\"]", "[probefunc]", "[\"k\", 1]" };
	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
		char *text = xasprintf(
			"entry { @c%1$s = count(); @s%1$s = sum(arg0);"
			"@a%1$s = avg(arg0); @l%1$s = min(arg0); @h%1$s = max(arg0); }"
			"END { printa(\"%%@d %%@d %%@d %%@d %%@d\", @c, @s, @a, @l, @h); }",
			keys[i]);
		struct script *script = script_create(text, true);
		script_fire(script, PROBE_ENTRY, 5);
		script_fire(script, PROBE_ENTRY, -7);
		script->lane = 1;
		script_fire(script, PROBE_ENTRY, 32);
		script_fire(script, PROBE_END, 0);
		assert_string_equal(script_output(script), "3 30 10 -7 32");
		script_destroy(script);
		free(text);
	}
	expect_output("BEGIN { @l = min(0x7fffffffffffffff); @h = max(1LL << 63);"
	              "printa(\"%@d %@d\", @l, @h); }",
	              "9223372036854775807 -9223372036854775808", NULL);
	expect_output("BEGIN { @[probename] = count(); @[\"BEGIN\"] = count(); }"
	              "END { @[probename] = count(); printa(\"%s=%@d \", @); }",
	              "END=1 BEGIN=2 ", NULL);
}

static void quantize_picks_the_bucket_of_the_abi(void **state)
{
	struct script *script = script_create("entry { @ = quantize(arg0, 3); }", true);
	const uint64_t *row = (const uint64_t *)((const char *)area_lane(script->area, 0) +
	                                         GS_KEYLESS_ROWS(ir_program_desc(script->program)));
	uint64_t expected[1 + QUANTIZE_BUCKETS] = { 0 };
	for (uint64_t power = 1; power; power *= 2) {
		const uint64_t values[] = { power, power - 1, -power, 1 - power };
		for (size_t i = 0; i < ARRAY_LENGTH(values); i++) {
			script_fire(script, PROBE_ENTRY, (int64_t)values[i]);
			expected[0]++;
			expected[1 + quantize_bucket((int64_t)values[i])] += 3;
			assert_memory_equal(row, expected, sizeof expected);
		}
	}
	script_destroy(script);
	expect_output("BEGIN { x = 5; @[1] = quantize(x); printa(\"%@d\", @); }",
	              "\n           value  ------------- Distribution ------------- count    \n"
	              "               2 |                                         0        \n"
	              "               4 |@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@ 1        \n"
	              "               8 |                                         0        \n",
	              NULL);
}

static void target_memory_is_read_and_never_written(void **state)
{
	char text[] = "0123456789";
	int16_t numbers[] = { 1, -2 };
	struct script *script = script_create(
		"entry { this->b = (char *)copyin(arg0, 4); this->b[2] = 0; this->c = alloca(8);"
		"copyinto(arg0 + 5, 3, this->c);"
		"printf(\"%s %s %s %s %d\", copyinstr(arg0), copyinstr(arg0, 3), stringof(this->b),"
		"stringof(this->c), ((short *)arg1)[1]); }"
		"entry { *(char *)arg0 = 1; } entry { copyinto(arg1, 2, (void *)arg0); }",
		true);
	script_fire(script, PROBE_ENTRY, (intptr_t)text, (intptr_t)numbers);
	assert_string_equal(script_output(script), "0123456789 012 01 567 -2");
	assert_non_null(strstr(buffer_text(&script->messages), "invalid address"));
	assert_string_equal(text, "0123456789");
	script_destroy(script);
}

static void no_pointer_reaches_the_length_of_a_string(void **state)
{
	for (uint64_t tag = POINTER_SCRATCH; tag < POINTER_SCRATCH + 8; tag++) {
		char *text = xasprintf("BEGIN { this->s = \"a\"; *(long *)%#lx = 1L << 40; }"
		                       "BEGIN { trace(this->s); }",
		                       POINTER_INTO(tag, 0));
		expect_output(text, "a", "invalid address");
		free(text);
	}
}

static void the_deepest_keys_fit_the_stack(void **state)
{
	enum {
		DEPTH = 200
	};
	struct buffer keys = { 0 };
	for (int i = 0; i < DEPTH; i++)
		buffer_printf(&keys, "a[z, z, z, z, z, z, z, z, z, ");
	buffer_printf(&keys, "z");
	buffer_fill(&keys, ']', DEPTH);
	char *text =
		xasprintf("BEGIN { z = 1; a[1, 1, 1, 1, 1, 1, 1, 1, 1, 1] = 1; z = %1$s / arg0; }"
	                  "ERROR { trace(%1$s); }",
	                  buffer_text(&keys));
	expect_output(text, "1", "divide-by-zero");
	free(text);
	buffer_deinit(&keys);
}

static void tracemem_shows_no_more_than_its_constant_size(void **state)
{
	struct script *script = script_create("entry { tracemem(arg0, 4, arg1); }", true);
	script_fire(script, PROBE_ENTRY, (intptr_t) "abcdefgh", 2);
	script_fire(script, PROBE_ENTRY, (intptr_t) "stuvwxyz", -1);
	assert_non_null(strstr(script_output(script), " ab\n"));
	assert_non_null(strstr(script_output(script), " stuv\n"));
	script_destroy(script);
}

static void each_firing_and_statement_frees_its_memory(void **state)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "entry { alloca(30000); s = \"%0200d\";", 0);
	for (int i = 0; i < 2000; i++)
		buffer_printf(&text, "n += strlen(s);");
	buffer_printf(&text, "} END { trace(n); }");
	struct script *script = script_create(buffer_text(&text), true);
	for (int i = 0; i < 5; i++)
		script_fire(script, PROBE_ENTRY, 0);
	script_fire(script, PROBE_END, 0);
	assert_string_equal(script_output(script), "2000000");
	script_destroy(script);
	buffer_deinit(&text);
}

static void a_fault_drops_only_its_own_record(void **state)
{
	expect_output("BEGIN { trace(1); } BEGIN { x = 4; trace(2); trace(1 / arg0); x = 5; }"
	              "BEGIN { trace(x); }",
	              "14", "divide-by-zero");
	expect_output("BEGIN /copyinstr(8) == \"\"/ { trace(2); } BEGIN { trace(3); }", "3",
	              "invalid address (0x8)");
}

static void error_clauses_run_between_the_others(void **state)
{
	struct script *script =
		script_create("entry { this->n = 9; } entry { trace(*(int *)arg0); }"
	                      "entry { printf(\"then %s %d %d\", probename, arg0, arg1); }"
	                      "ERROR { trace(1 % (arg2 - 1)); }"
	                      "ERROR { printf(\"%s %d %d %d %d %d \", probename, arg1, arg2, arg4, "
	                      "arg5, this->n); }",
	                      true);
	script_fire(script, PROBE_ENTRY, 16, 77);
	assert_string_equal(script_output(script), "ERROR 4 1 1 16 9 then entry 16 77");
	assert_non_null(strstr(buffer_text(&script->messages), "invalid address (0x10)"));
	assert_non_null(strstr(buffer_text(&script->messages), "divide-by-zero"));
	script_destroy(script);
}

static void exit_takes_effect_only_if_its_clause_completes(void **state)
{
	struct script *script = script_create("entry { exit(arg0); trace(6 / arg1); }", true);
	int status;
	script_fire(script, PROBE_ENTRY, 4, 0);
	assert_string_equal(script_output(script), "");
	assert_false(consumer_exited(script->consumer, &status));
	script_fire(script, PROBE_ENTRY, 5, 2);
	assert_string_equal(script_output(script), "3");
	assert_true(consumer_exited(script->consumer, &status));
	assert_int_equal(status, 5);
	script_destroy(script);
}

UNIT_TESTS(cmocka_unit_test(arithmetic_never_traps),
           cmocka_unit_test(updates_wrap_and_yield_in_every_kind_of_place),
           cmocka_unit_test(only_the_chosen_operands_run), cmocka_unit_test(strings_are_values),
           cmocka_unit_test(characters_are_read_and_written),
           cmocka_unit_test(keys_may_read_other_elements),
           cmocka_unit_test(variables_live_as_their_scope_says),
           cmocka_unit_test(builtins_describe_the_firing),
           cmocka_unit_test(aggregations_fold_values),
           cmocka_unit_test(quantize_picks_the_bucket_of_the_abi),
           cmocka_unit_test(target_memory_is_read_and_never_written),
           cmocka_unit_test(no_pointer_reaches_the_length_of_a_string),
           cmocka_unit_test(the_deepest_keys_fit_the_stack),
           cmocka_unit_test(tracemem_shows_no_more_than_its_constant_size),
           cmocka_unit_test(each_firing_and_statement_frees_its_memory),
           cmocka_unit_test(a_fault_drops_only_its_own_record),
           cmocka_unit_test(error_clauses_run_between_the_others),
           cmocka_unit_test(exit_takes_effect_only_if_its_clause_completes))
