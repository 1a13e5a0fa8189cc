/* Constant expressions, against what the C compiler makes of the same text. */
#include "support.h"

#include "base/alloc.h"

/* The expressions are odd on purpose. */
#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"

static void assert_constant(const char *expression, uint64_t value, size_t size, bool is_signed)
{
	char *text = xasprintf("BEGIN { trace(%s) }", expression);
	struct program *program = compile(text);
	const struct node *node = program->clauses[0].statements[0]->operands[0];
	assert_int_equal(node->kind, NODE_INTEGER);
	if (node->value != value || node->type->size != size || node->type->is_signed != is_signed)
		fail_msg("%s gave %#lx of type %s, not %#lx of %zu bytes, %s", expression,
		         node->value, node->type->name, value, size,
		         is_signed ? "signed" : "unsigned");
	program_destroy(program);
	free(text);
}

#define SAME_AS_C(...)                                                                             \
	assert_constant(#__VA_ARGS__, (uint64_t)(__VA_ARGS__), sizeof(__typeof__(__VA_ARGS__)),    \
	                (__typeof__(__VA_ARGS__))-1 < 1)

static void literals_get_the_types_of_c(void **state)
{
	SAME_AS_C(0);
	SAME_AS_C(2147483647);
	SAME_AS_C(2147483648);
	SAME_AS_C(0x7fffffff);
	SAME_AS_C(0X80000000);
	SAME_AS_C(037777777777);
	SAME_AS_C(0x100000000);
	SAME_AS_C(0xffffffffffffffff);
	SAME_AS_C(18446744073709551615U);
	SAME_AS_C(4294967296U);
	SAME_AS_C(1U);
	SAME_AS_C(1L);
	SAME_AS_C(1LLU);
	SAME_AS_C('a');
	SAME_AS_C('\n');
	SAME_AS_C('\'');
	SAME_AS_C('\033');
	SAME_AS_C('\xff');
	assert_constant("'ab'", 0x6162, 4, true);
	assert_constant("'abcde'", 0x6162636465, 8, true);
}

static void operands_are_promoted_and_converted(void **state)
{
	SAME_AS_C((unsigned char)200 + (unsigned char)100);
	SAME_AS_C(-(unsigned short)1);
	SAME_AS_C(~(unsigned char)0);
	SAME_AS_C(+(char)200);
	SAME_AS_C(-1 < 1U);
	SAME_AS_C(-1L < 1U);
	SAME_AS_C(-1 < 1UL);
	SAME_AS_C(-1 >= 0);
	SAME_AS_C(1U - 2);
	SAME_AS_C(1U - 2L);
	SAME_AS_C(-7 / 2U);
	SAME_AS_C(1 ? -1 : 1U);
	SAME_AS_C(0 ? (char)1 : (short)2);
	SAME_AS_C((short)0x12348765);
	SAME_AS_C((long)(unsigned)-1);
	SAME_AS_C((const unsigned long int)(signed char)0x80);
	SAME_AS_C((uint16_t)-1);
	SAME_AS_C(sizeof(long long) + sizeof(char *) + sizeof 'a');
}

static void operators_bind_and_compute_as_in_c(void **state)
{
	SAME_AS_C(2 + 3 * 4 - 10 / 3 % 2);
	SAME_AS_C(100 - 10 - 1);
	SAME_AS_C(-7 / 2);
	SAME_AS_C(-7 % 2);
	SAME_AS_C(1 << 2 + 3 >> 1);
	SAME_AS_C(-16 >> 2L);
	SAME_AS_C(0xf0000000 >> 4);
	SAME_AS_C(1 | 6 ^ 3 & 5);
	SAME_AS_C(4 & 4 == 4);
	SAME_AS_C(3 > 2 != 2 <= 1);
	SAME_AS_C(1 || 0 && 0);
	SAME_AS_C(2 && 4);
	SAME_AS_C(!5 + !0);
	SAME_AS_C((0 ? 1 : 0 ? 2 : 3) * 2);
}

static void what_c_leaves_open_is_defined(void **state)
{
	assert_constant("2147483647 + 1", INT32_MIN, 4, true);
	assert_constant("(-9223372036854775807 - 1) / -1", INT64_MIN, 8, true);
	assert_constant("(-9223372036854775807 - 1) % -1", 0, 8, true);
	assert_constant("0xffff << 100", 0, 4, true);
	assert_constant("1L << 65", 2, 8, true);
}

static void d_adds_to_c(void **state)
{
	assert_constant("2 ^^ 4", 0, 4, true);
	assert_constant("1 ^^ 1 && 0", 1, 4, true);
	assert_constant("1 || 1 ^^ 1", 1, 4, true);
	assert_constant("\"abc\" < \"abd\"", 1, 4, true);
	assert_constant("\"\" == NULL", 1, 4, true);
	assert_constant("sizeof(string)", STRING_SIZE_DEFAULT, 8, false);
	assert_constant("(uchar_t)-1", 255, 1, false);
}

UNIT_TESTS(cmocka_unit_test(literals_get_the_types_of_c),
           cmocka_unit_test(operands_are_promoted_and_converted),
           cmocka_unit_test(operators_bind_and_compute_as_in_c),
           cmocka_unit_test(what_c_leaves_open_is_defined), cmocka_unit_test(d_adds_to_c))
