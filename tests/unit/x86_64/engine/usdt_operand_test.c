#include "unit.h"

#include "base/alloc.h"
#include "x86_64/encode/encode.h"
#include "x86_64/engine/location.h"

#include <string.h>

static int resolve(void *context, const char *name, bool is_thread_local, int64_t *value,
                   struct error *err)
{
	if (strcmp(name, "table") != 0)
		return error_set(err, "no symbol %s", name);
	*value = is_thread_local ? -64 : 0x5000;
	return 0;
}

static const struct symbol_resolver resolver = { resolve, NULL };

#define IN(reg, bytes, sign)                                                                       \
	{                                                                                          \
		0, LOCATION_REGISTER, bytes, sign, false, reg, NO_REG, 0, 0                        \
	}
#define AT(offset, base, index, scale)                                                             \
	{                                                                                          \
		offset, LOCATION_MEMORY, 8, false, false, base, index, scale, 0                    \
	}

static void every_form_gives_its_location(void **state)
{
	static const struct {
		const char *operands;
		unsigned index;
		struct location expected;
	} cases[] = {
		{ "-4@%edi 1@%sil", 1, IN(RSI, 1, false) },
		{ "-2@r13w", 0, IN(R13, 2, true) },
		{ "8@%eax", 0, IN(RAX, 4, false) },
		{ "-8f@%rax", 0, IN(RAX, 8, false) },
		{ "%rdi %rsi", 1, IN(RSI, 8, false) },
		{ "1@%ch", 0, { 0, LOCATION_HIGH_BYTE, 1, false, false, RCX, NO_REG, 0, 0 } },
		{ "8f@%xmm9", 0, { 0, LOCATION_VECTOR, 8, false, false, 9, NO_REG, 0, 0 } },
		{ "1@$-1", 0, { .value = 255 } },
		{ "-4@-5", 0, { .value = -5 } },
		{ "8@$table", 0, { .value = 0x5000 } },
		{ "8@%rdi", 1, { 0 } },
		{ "-4@112(%rsp)", 0, { 112, LOCATION_FRAME, 4, true, false, RSP, NO_REG, 0, 0 } },
		{ "8@9999999(%rsp)", 0, AT(9999999, RSP, NO_REG, 0) },
		{ "8@40+table(%rip)", 0, AT(0x5028, NO_REG, NO_REG, 0) },
		{ "8@table-8(,%rcx,8)", 0, AT(0x4ff8, NO_REG, RCX, 8) },
		{ "8@-16(%rdx, %rcx)", 0, AT(-16, RDX, RCX, 1) },
		{ "8@QWORD PTR -24[rbp] 8@qword ptr [rax + 4*rbx - 8]", 0,
		  AT(-24, RBP, NO_REG, 0) },
		{ "8@QWORD PTR -24[rbp] 8@qword ptr [rax + 4*rbx - 8]", 1, AT(-8, RAX, RBX, 4) },
		{ "8@QWORD PTR table[rip+8]", 0, AT(0x5008, NO_REG, NO_REG, 0) },
		{ "8@%fs:4+table@tpoff",
		  0,
		  { -60, LOCATION_MEMORY, 8, false, true, NO_REG, NO_REG, 0, 0 } },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct location got;
		struct error err = { 0 };
		if (location_from_usdt(cases[i].operands, cases[i].index, &resolver, &got, &err) <
		            0 ||
		    memcmp(&got, &cases[i].expected, sizeof got) != 0)
			fail_msg("%s: %s", cases[i].operands, err.message);
	}
}

static void a_bad_operand_reads_as_a_bad_address(void **state)
{
	static const char *const cases[] = {
		"3@%rax",
		"8@%bogus",
		"8@(%rax",
		"8@(%rax,%rsp)",
		"8@(%rax,%rbx,3)",
		"8@other(%rip)",
		"8@8(%rip)",
		"8@(%eax)",
		"8@",
		"8@[rax",
		"8@table@GOTPCREL(%rip)",
		"8@rax+1",
	};
	const struct location null = AT(0, NO_REG, NO_REG, 0);
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct location got;
		struct error err;
		assert_int_equal(location_from_usdt(cases[i], 0, &resolver, &got, &err), -1);
		assert_non_null(strstr(err.message, cases[i]));
		assert_memory_equal(&got, &null, sizeof got);
	}
}

UNIT_TESTS(cmocka_unit_test(every_form_gives_its_location),
           cmocka_unit_test(a_bad_operand_reads_as_a_bad_address))
