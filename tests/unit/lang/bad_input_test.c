/* Text that is malformed, foreign or huge, and how errors are shown. */
#include "support.h"

#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"

static void assert_message(const char *text, const char *expected)
{
	struct error err;
	assert_null(try_compile(&test_settings, text, &err));
	assert_string_equal(err.message, expected);
}

static void the_caret_stands_under_the_fault(void **state)
{
	assert_message("\ufeffBEGIN\r\n{\r\n\tx = \"\u00e9\" - 1;\r\n}",
	               "line 3: operands have incompatible types: \"string\" - \"int\"\n"
	               "test.d:3:10:\n"
	               "\tx = \"\u00e9\" - 1;\n"
	               "\t        ^");
	assert_message("/* one\n two */ BEGIN { exit(0);\n\n",
	               "line 2: syntax error near end of input\n"
	               "test.d:2:25:\n"
	               " two */ BEGIN { exit(0);\n"
	               "                        ^");
}

static void a_long_line_is_quoted_in_part(void **state)
{
	char *text = xasprintf("BEGIN {%5000s%5000s", "oops", "}");
	char *expected = xasprintf("line 1: failed to resolve oops: Unknown variable name\n"
	                           "test.d:1:5004:\n"
	                           "%100s%-100s\n%100s^",
	                           "", "oops", "");
	assert_message(text, expected);
	free(text);
	free(expected);
}

static void malformed_tokens_are_named(void **state)
{
	assert_refused("/* nothing */", "D_EMPTY", "empty");
	assert_refused("a {} /* open", "D_SYNTAX", "matching */");
	assert_body_refused("0128", "D_INT_DIGIT", "digit 8");
	assert_body_refused("18446744073709551616", "D_INT_OFLOW", "overflow");
	assert_body_refused("1.5", "D_SYNTAX", "floating-point");
	assert_body_refused("''", "D_CHR_NULL", "empty");
	assert_body_refused("'123456789'", "D_CHR_OFLOW", "too long");
	assert_body_refused("'\n'", "D_CHR_NL", "newline");
	assert_body_refused("\"a\nb\"", "D_STR_NL", "newline");
	assert_body_refused("i = 1 i = 2", "D_SYNTAX", "near \"i\"");
	assert_body_refused("while (1) ;", "D_SYNTAX", "reserved");
	assert_body_refused("trace(\u201ca\u201d)", "D_SYNTAX", "typographic");
	assert_body_refused("i =\u00a01", "D_SYNTAX", "no-break space");
	assert_refused("\xff\xfe"
	               "B",
	               "D_SYNTAX", "UTF-16");

	struct error err;
	struct program *program = program_create(&test_settings);
	assert_int_equal(program_parse(program, SOURCE_SCRIPT, "", "a {}\n\0b", 7, &err), -1);
	assert_non_null(strstr(err.message, "line 2: NUL byte"));
	program_destroy(program);
}

static void missing_features_are_named(void **state)
{
	assert_body_refused("stack()", "D_UNSUPPORTED", "stack");
	assert_body_refused("curthread", "D_UNSUPPORTED", "only in the kernel");
	assert_body_refused("`max_pfn", "D_UNSUPPORTED", "kernel");
}

static char *repeated(const char *before, const char *after, unsigned count)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "BEGIN { x = 0; a[0] = 0; ");
	for (unsigned i = 0; i < count; i++)
		buffer_printf(&text, "%s", before);
	buffer_printf(&text, "x");
	for (unsigned i = 0; i < count; i++)
		buffer_printf(&text, "%s", after);
	buffer_printf(&text, " }");
	return buffer_text(&text);
}

static void depth_is_limited_in_every_form(void **state)
{
	static const char *const forms[][2] = {
		{ "(", ")" },       { "- ", "" },
		{ "(char)", "" },   { "sizeof ", "" },
		{ "x = ", "" },     { "x ? x : ", "" },
		{ "x ? ", " : x" }, { "a[", "]" },
		{ "", " + x" },     { "(int)alloca(", ")" },
		{ "(x, ", ")" },    { "x||x^^x&&x|x^x&x==x<x<<x+x*(", ")" },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(forms); i++) {
		char *modest = repeated(forms[i][0], forms[i][1], 40);
		program_destroy(compile(modest));
		free(modest);
		char *huge = repeated(forms[i][0], forms[i][1], 20000);
		assert_refused(huge, "D_SYNTAX", "levels deep");
		free(huge);
	}
	assert_refused("int *********************************p;", "D_SYNTAX", "levels of pointers");
}

static void size_is_limited(void **state)
{
	char *text = xasprintf("BEGIN {%*s}", SOURCE_SIZE_MAX, "");
	assert_refused(text, "D_SYNTAX", "4 MiB");
	free(text);
}

/* Under the sanitizers, this shows that no token reads past the end. */
static void a_script_cut_anywhere_inside_its_clause_is_refused(void **state)
{
	const char *whole = "pid$target:::entry, b /arg0 / 0x2 == '\\n'/ /* c */\n"
			    "#pragma D option quiet\n"
			    "{ @a[$$1] = count(); printf(\"%*s\\x41\\\"\", (int)1UL, \"\"); }";
	program_destroy(compile(whole));
	for (int length = 0; whole[length]; length++) {
		char *part = xasprintf("%.*s", length, whole);
		struct error err;
		assert_null(try_compile(&test_settings, part, &err));
		assert_memory_equal(err.message, "line ", 5);
		free(part);
	}
}

UNIT_TESTS(cmocka_unit_test(the_caret_stands_under_the_fault),
           cmocka_unit_test(a_long_line_is_quoted_in_part),
           cmocka_unit_test(malformed_tokens_are_named),
           cmocka_unit_test(missing_features_are_named),
           cmocka_unit_test(depth_is_limited_in_every_form), cmocka_unit_test(size_is_limited),
           cmocka_unit_test(a_script_cut_anywhere_inside_its_clause_is_refused))
