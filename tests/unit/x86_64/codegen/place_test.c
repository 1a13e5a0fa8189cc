/* No index or pointer leads out of the memory that is the script's own. */
#include "unit.h"

#include "script.h"

static void expect_fault(const char *declarations, const char *body, const char *message)
{
	char *text = xasprintf("%s BEGIN { %s; printf(\"no fault\"); }", declarations, body);
	expect_output(text, "", message);
	free(text);
}

static void an_index_is_checked_in_every_kind_of_place(void **state)
{
	static const char declarations[] = "struct s { int a[3]; char rest[]; } g, *p, k[int]; "
					   "self struct s t; this struct s l;";
	static const char *const records[] = { "g.", "self->t.", "this->l.", "k[0].", "p->" };
	static const char *const uses[] = { "3; x = %sa[i]", "3; %sa[i] = 1", "3; %sa[i]++",
		                            "-1; %sa[i] = 1", "1L << 62; %sa[i] = 1" };
	for (size_t i = 0; i < ARRAY_LENGTH(records) * ARRAY_LENGTH(uses); i++) {
		char *use =
			xasprintf(uses[i % ARRAY_LENGTH(uses)], records[i / ARRAY_LENGTH(uses)]);
		char *body = xasprintf("p = alloca(64); i = %s", use);
		expect_fault(declarations, body, "index out of bounds");
		free(use);
		free(body);
	}
	expect_fault(declarations, "i = 0; g.rest[i] = 1", "index out of bounds");
}

static void a_pointer_stays_within_its_scope(void **state)
{
	static const char declarations[] =
		"long g[2]; self long t[2]; this string s; this long l[2];";
	static const char *const bodies[] = {
		"p = g; p[-1] = 1",           "p = g; p[100] = 1",      "p = self->t; p[-1] = 1",
		"p = self->t; p[2] = 1",      "p = this->l; p[-1] = 1", "p = this->l; p[2] = 1",
		"*(string *)this->l = \"x\"",
	};
	for (size_t i = 0; i < ARRAY_LENGTH(bodies); i++)
		expect_fault(declarations, bodies[i], "invalid address");
}

static void a_struct_is_never_copied_through_a_bad_pointer(void **state)
{
	static const char *const bodies[] = { "g = *p",      "*p = g",        "k[0] = *p",
		                              "x[*p] = 1",   "y = p->bit",    "p->bit = 1",
		                              "y = p->text", "p->text = \"\"" };
	for (size_t i = 0; i < ARRAY_LENGTH(bodies); i++)
		expect_fault("struct s { int bit : 1; string text; } g, *p, k[int];", bodies[i],
		             "invalid address");
}

static void the_null_string_has_no_characters(void **state)
{
	static const char *const bodies[] = { "trace(self->s)", "trace(k[0])", "g = NULL; x = g[0]",
		                              "this->s = k[0]; x = this->s[0]" };
	for (size_t i = 0; i < ARRAY_LENGTH(bodies); i++)
		expect_fault("self string s; string g, k[int];", bodies[i],
		             "invalid address (0x0)");
}

static void each_firing_begins_with_clear_locals(void **state)
{
	expect_output("this struct { int n; } small; this long large[100]; this string s;"
	              "BEGIN, END { printf(\"%d %d \", this->small.n++, this->large[99]++);"
	              "trace(this->s); this->s = NULL; }",
	              "0 0 0 0 ", NULL);
}

UNIT_TESTS(cmocka_unit_test(an_index_is_checked_in_every_kind_of_place),
           cmocka_unit_test(a_pointer_stays_within_its_scope),
           cmocka_unit_test(a_struct_is_never_copied_through_a_bad_pointer),
           cmocka_unit_test(the_null_string_has_no_characters),
           cmocka_unit_test(each_firing_begins_with_clear_locals))
