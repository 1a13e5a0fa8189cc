/* The runtime's subroutines against libc's, on every small input. */
#include <arpa/inet.h>

#include "area/one_lane.h"

static void spell(char *text, unsigned bits, const char letters[2])
{
	for (; bits > 1; bits /= 2)
		*text++ = letters[bits % 2];
	*text = '\0';
}

static void assert_found(const struct string *got, const char *expected)
{
	assert_text(got, expected ? expected : "");
}

static void searches_agree(void **state)
{
	for (unsigned bits = 1; bits < 1024; bits++) {
		for (unsigned part_bits = 1; part_bits < 16; part_bits++) {
			char text[16], part[8];
			spell(text, bits, "a\xe9");
			spell(part, part_bits, "a\xe9");
			begin_firing(1);
			const struct string *string = string_of(text), *wanted = string_of(part);
			assert_found(RT(rt_strstr)(string, wanted), strstr(text, part));
			assert_found(RT(rt_strchr)(string, *part), strchr(text, *part));
			assert_found(RT(rt_strrchr)(string, *part), strrchr(text, *part));
			int64_t last = (int64_t)strlen(text);
			while (last >= 0 && strncmp(text + last, part, strlen(part)) != 0)
				last--;
			assert_int_equal(RT(rt_rindex)(string, wanted, ARGUMENT_ABSENT), last);
		}
	}
}

static void inet6_addresses_agree(void **state)
{
	/* Each pattern of groups that are 0, 0xffff or something else. */
	for (unsigned pattern = 0; pattern < 6561; pattern++) {
		uint16_t groups[8];
		for (unsigned i = 0, rest = pattern; i < 8; i++, rest /= 3)
			groups[i] = rest % 3 == 2 ? 0xffff : htons(rest % 3 * (0x0a << i));
		begin_firing(1);
		uint64_t pointer = RT(rt_alloca)(sizeof groups);
		for (size_t i = 0; i < 8; i++)
			assert_true(RT(rt_store)(pointer + 2 * i, 2, groups[i]));
		char expected[INET6_ADDRSTRLEN];
		assert_non_null(inet_ntop(AF_INET6, groups, expected, sizeof expected));
		assert_text(RT(rt_inet_ntop)(AF_INET6, pointer), expected);
	}
}

static void numbers_survive_as_text(void **state)
{
	static const int64_t numbers[] = { 0, 1, -1, 35, 36, 1000003, INT64_MAX, INT64_MIN };
	for (int base = 8; base <= BASE_MAX; base++) {
		for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++) {
			begin_firing(1);
			const struct string *text = RT(rt_lltostr)(numbers[i], base);
			assert_int_equal(strtoull(text->text, NULL, base), numbers[i]);
			assert_int_equal(RT(rt_strtoll)(text, base), numbers[i]);
		}
	}
}

static void rand_uses_each_of_its_bits(void **state)
{
	uint64_t ever = 0, always = UINT64_MAX;
	for (int i = 0; i < 200; i++) {
		uint64_t value = RT(rt_rand)();
		ever |= value;
		always &= value;
	}
	assert_int_equal(ever, INT32_MAX);
	assert_int_equal(always, 0);
}

UNIT_TESTS(TEST(searches_agree), TEST(inet6_addresses_agree), TEST(numbers_survive_as_text),
           TEST(rand_uses_each_of_its_bits))
