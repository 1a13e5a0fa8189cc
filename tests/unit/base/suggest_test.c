#include "base/suggest.h"
#include "unit.h"

static void assert_suggests(const char *typed, const char *expected)
{
	static const char *const names[] = { "pid",       "tid",           "printa",  "printf",
		                             "timestamp", "walltimestamp", "gc-start" };
	struct suggestion suggestion = { .typed = typed };
	for (size_t i = 0; i < sizeof names / sizeof *names; i++)
		suggestion_offer(&suggestion, names[i]);
	assert_string_equal(suggestion.best, expected);
}

static void one_slip_of_each_kind_is_forgiven(void **state)
{
	assert_suggests("pdi", "pid");
	assert_suggests("ipd", "pid");
	assert_suggests("prntf", "printf");
	assert_suggests("pprintf", "printf");
	assert_suggests("timestanp", "timestamp");
	assert_suggests("GC_START", "gc-start");
}

static void the_nearest_wins_and_then_the_first(void **state)
{
	assert_suggests("printff", "printf");
	assert_suggests("printx", "printa");
}

static void a_far_name_is_not_suggested(void **state)
{
	assert_suggests("id", "");
	assert_suggests("time", "");
	assert_suggests("", "");
}

UNIT_TESTS(cmocka_unit_test(one_slip_of_each_kind_is_forgiven),
           cmocka_unit_test(the_nearest_wins_and_then_the_first),
           cmocka_unit_test(a_far_name_is_not_suggested))
