#include "unit.h"

#include "base/units.h"

static int64_t interval(const char *text)
{
	int64_t nanoseconds;
	return units_parse_interval(text, &nanoseconds) ? nanoseconds : -1;
}

static int64_t size(const char *text)
{
	uint64_t bytes;
	return units_parse_size(text, &bytes) ? (int64_t)bytes : -1;
}

static void a_bare_number_is_a_rate(void **state)
{
	assert_int_equal(interval("10"), 100000000);
	assert_int_equal(interval("997HZ"), 1003009);
	assert_int_equal(interval("10ms"), 10000000);
	assert_int_equal(interval("2min"), 120000000000);
	assert_int_equal(interval("0s"), -1);
	assert_int_equal(interval("1fortnight"), -1);
	assert_int_equal(interval("999999999999d"), -1);
}

static void sizes_count_in_powers_of_two(void **state)
{
	assert_int_equal(size("512"), 512);
	assert_int_equal(size("0x10"), 16);
	assert_int_equal(size("4k"), 4096);
	assert_int_equal(size("16M"), 16777216);
	assert_int_equal(size("-1"), -1);
	assert_int_equal(size("k"), -1);
	assert_int_equal(size("99999999999t"), -1);
}

UNIT_TESTS(cmocka_unit_test(a_bare_number_is_a_rate),
           cmocka_unit_test(sizes_count_in_powers_of_two))
