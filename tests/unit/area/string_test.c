#include <libgen.h>

#include "area/one_lane.h"

static void paths_split_as_in_libc(void **state)
{
	/* All paths of up to ten slashes and letters. POSIX leaves two leading slashes open. */
	for (unsigned bits = 1; bits < 2048; bits++) {
		char path[16] = "", copy[16];
		for (unsigned rest = bits, i = 0; rest > 1; rest /= 2, i++)
			path[i] = rest % 2 ? '/' : 'a' + i;
		begin_firing(1);
		assert_text(RT(rt_basename)(string_of(path)), basename(memcpy(copy, path, 16)));
		const char *directory = dirname(memcpy(copy, path, 16));
		assert_text(RT(rt_dirname)(string_of(path)),
		            strcmp(directory, "//") ? directory : "/");
	}
}

static void strings_compare_as_in_libc(void **state)
{
	static const char *const texts[] = {
		"", "a", "b", "ab", "ba", "abcdefgh", "abcdefghi", "abcdefgia", "\xff", "abcdefg"
	};
	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
		for (size_t j = 0; j < ARRAY_LENGTH(texts); j++) {
			int64_t got =
				RT(rt_string_compare)(string_of(texts[i]), string_of(texts[j]));
			int expected = strcmp(texts[i], texts[j]);
			assert_int_equal(got < 0, expected < 0);
			assert_int_equal(got > 0, expected > 0);
		}
	}
}

static void joins_are_cut_to_strsize(void **state)
{
	char expected[STRSIZE + 1] = "";
	const struct string *joined = string_of("");
	for (size_t length = 0; length < STRSIZE + 6; length += 3) {
		joined = RT(rt_strjoin)(joined, string_of("xyz"));
		strncat(expected, "xyz", STRSIZE - strlen(expected));
		assert_text(joined, expected);
	}
	assert_int_equal(joined->length, STRSIZE);
}

static void a_character_can_be_replaced(void **state)
{
	const struct string *text = string_of("abcdefg");
	assert_text(RT(rt_string_with)(text, 1, 'X'), "aXcdefg");
	assert_text(RT(rt_string_with)(text, 2, 256), "ab");
	assert_text(RT(rt_string_with)(text, 7, 'h'), "abcdefgh");
	assert_text(RT(rt_string_with)(text, 8, 'h'), "abcdefg");
	assert_text(RT(rt_copyinstr)(RT(rt_string_address)(text) + 2, UINT64_MAX), "cdefg");
}

static void a_shared_variable_is_not_trusted(void **state)
{
	uint64_t *variable = (uint64_t *)((char *)area_header(area) + AREA_GLOBALS);
	assert_text(RT(rt_string_load)(variable), "");
	RT(rt_put_string)(variable, string_of("kept by value"));
	assert_text(RT(rt_string_load)(variable), "kept by value");
	memset(variable, 'z', STRING_SIZE(STRSIZE));
	assert_int_equal(RT(rt_string_load)(variable)->length, STRSIZE);
}

static void probes_have_names(void **state)
{
	struct error err;
	struct probe_names names = { "python", "", "main", "entry", true };
	assert_int_equal(area_define_probe(area, 9, &names, &err), 0);
	assert_int_equal(area_define_probe(area, PROBE_IDS_MAX, &names, &err), -1);
	begin_firing(9);
	assert_text(RT(rt_probe_part)(PROBE_PART_PROVIDER), "python4711");
	assert_text(RT(rt_probe_part)(PROBE_PART_MODULE), "");
	assert_text(RT(rt_probe_part)(PROBE_PART_FUNCTION), "main");
	assert_text(RT(rt_probe_part)(PROBE_PART_NAME), "entry");
	assert_text((const struct string *)current_context()->execname, "tester");
}

static void temporaries_run_out_with_a_fault(void **state)
{
	int made = 0;
	while (made < 100000 && string_of("some text"))
		made++;
	assert_in_range(made, 512, 99999);
	assert_int_equal(current_context()->fault, FAULT_NO_SCRATCH);
}

UNIT_TESTS(TEST(paths_split_as_in_libc), TEST(strings_compare_as_in_libc),
           TEST(joins_are_cut_to_strsize), TEST(a_character_can_be_replaced),
           TEST(a_shared_variable_is_not_trusted), TEST(probes_have_names),
           TEST(temporaries_run_out_with_a_fault))
