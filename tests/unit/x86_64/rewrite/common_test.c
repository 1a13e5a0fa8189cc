/* The table of common instructions must agree with the general decoder on every field. */
#include "unit.h"

#include <string.h>

#include "base/alloc.h"
#include "x86_64/rewrite/common.h"

enum {
	ADDRESS = 0x401000,
	ROOM = 32
};

static bool is_same(const struct instruction *a, const struct instruction *b)
{
	return a->address == b->address && a->target == b->target && a->traits == b->traits &&
	       a->length == b->length && a->flow == b->flow && a->condition == b->condition &&
	       a->relative_at == b->relative_at && a->relative_size == b->relative_size;
}

static void expect_same_effects(const uint8_t *bytes, size_t length)
{
	struct effects quick;
	if (!common_effects(bytes, length, &quick))
		return;
	struct effects general = instruction_effects_any(bytes, length);
	assert_int_equal(quick.operation, general.operation);
	assert_int_equal(quick.written, general.written);
	assert_int_equal(quick.to, general.to);
	assert_int_equal(quick.constant, general.constant);
	assert_int_equal(quick.operand.base, general.operand.base);
	assert_int_equal(quick.operand.index, general.operand.index);
	assert_int_equal(quick.operand.is_memory, general.operand.is_memory);
	assert_int_equal(quick.accesses_memory, general.accesses_memory);
}

/* Returns the length, or 0 if the table does not have the instruction. */
static size_t expect_agreement(const uint8_t *bytes, size_t size)
{
	struct instruction quick, general;
	if (!common_decode(bytes, size, ADDRESS, &quick))
		return 0;
	if (!instruction_decode_any(bytes, size, ADDRESS, &general) || !is_same(&quick, &general))
		fail_msg("the decoders differ on %02x %02x %02x %02x %02x %02x", bytes[0], bytes[1],
		         bytes[2], bytes[3], bytes[4], bytes[5]);
	expect_same_effects(bytes, quick.length);
	return quick.length;
}

/* The first byte of a tail serves as a SIB byte with a base or without, or as a number's sign. */
static size_t try_all_opcodes(const char *prefixes)
{
	static const char *const tails[] = { "\x24\x11\x22\x33\x44\x55\x66\x77\x18",
		                             "\xe5\x81\x92\xa3\xb4\xc5\xd6\xe7\xf8" };
	size_t decoded = 0, at = strlen(prefixes);
	uint8_t bytes[ROOM] = { 0 };
	memcpy(bytes, prefixes, at + 1);
	for (size_t i = 0; i < ARRAY_LENGTH(tails); i++)
		for (unsigned pair = 0; pair <= UINT16_MAX; pair++) {
			bytes[at] = pair >> 8;
			bytes[at + 1] = pair;
			memcpy(bytes + at + 2, tails[i], strlen(tails[i]) + 1);
			decoded += expect_agreement(bytes, sizeof bytes) != 0;
		}
	return decoded;
}

static void every_opcode_with_every_modrm(void **state)
{
	static const char *const legacy[] = { "", "\x66", "\x2e", "\x64", "\x66\x66\x2e" };
	static const char *const rex[] = { "", "\x40", "\x41", "\x44", "\x48", "\x4f" };
	for (size_t i = 0; i < ARRAY_LENGTH(legacy); i++)
		for (size_t j = 0; j < ARRAY_LENGTH(rex); j++)
			for (int is_escaped = 0; is_escaped < 2; is_escaped++) {
				char *prefixes = xasprintf("%s%s%s", legacy[i], rex[j],
				                           is_escaped ? "\x0f" : "");
				assert_true(try_all_opcodes(prefixes) > 0);
				free(prefixes);
			}
}

/* The sanitizer sees any read past the end. */
static void an_instruction_must_fit(void **state)
{
	static const uint8_t store[] = { 0x64, 0x48, 0xc7, 0x04, 0x25, 1, 2, 3, 4, 5, 6, 7, 8 };
	for (size_t size = 1; size <= sizeof store; size++) {
		uint8_t *bytes = xmemdup(store, size);
		assert_int_equal(expect_agreement(bytes, size), size == sizeof store ? size : 0);
		free(bytes);
	}
}

UNIT_TESTS(cmocka_unit_test(every_opcode_with_every_modrm),
           cmocka_unit_test(an_instruction_must_fit))
