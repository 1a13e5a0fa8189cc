#include "x86_64/encode/encode.h"

#include <string.h>

enum {
	REX = 0x40,
	REX_W = 8,
	REX_R = 4,
	REX_X = 2,
	REX_B = 1
};

static bool is_extended(unsigned reg)
{
	return reg >= R8 && reg <= R15;
}

static void put_prefixes(struct buffer *out, uint32_t opcode, int size, unsigned reg,
                         struct operand rm)
{
	if (rm.segment)
		buffer_put_u8(out, rm.segment);
	if (size == 2)
		buffer_put_u8(out, 0x66);
	unsigned rex = (size == 8 ? REX_W : 0) | (is_extended(reg) ? REX_R : 0) |
	               (is_extended(rm.index) ? REX_X : 0) | (is_extended(rm.base) ? REX_B : 0);
	/* Without REX, byte registers 4 to 7 are AH to BH. */
	bool byte_source = size == 1 || opcode == 0x0fb6 || opcode == 0x0fbe;
	if (rex || (size == 1 && reg >= RSP) || (byte_source && !rm.is_memory && rm.base >= RSP))
		buffer_put_u8(out, REX | rex);
}

static void put_address(struct buffer *out, unsigned field, struct operand rm, int immediate_size)
{
	int32_t displacement = rm.displacement;
	if (rm.base == RIP) {
		buffer_put_u8(out, field | 5);
		buffer_put_u32(out, (uint32_t)(displacement - (out->size + 4 + immediate_size)));
		return;
	}
	unsigned base = rm.base == NO_REG ? 5 : rm.base & 7, mod = 0x80;
	if (rm.base == NO_REG || (displacement == 0 && base != 5))
		mod = 0;
	else if (displacement == (int8_t)displacement)
		mod = 0x40;
	if (rm.index != NO_REG || rm.base == NO_REG || base == 4) {
		unsigned index = rm.index == NO_REG ? 4 : rm.index & 7;
		buffer_put_u8(out, mod | field | 4);
		buffer_put_u8(out, __builtin_ctz(rm.scale) << 6 | index << 3 | base);
	} else {
		buffer_put_u8(out, mod | field | base);
	}
	if (mod == 0x40)
		buffer_put_u8(out, (uint8_t)displacement);
	else if (mod == 0x80 || rm.base == NO_REG)
		buffer_put_u32(out, (uint32_t)displacement);
}

void encode_modrm(struct buffer *out, uint32_t opcode, int size, unsigned reg, struct operand rm,
                  int immediate_size, int32_t immediate)
{
	put_prefixes(out, opcode, size, reg, rm);
	for (int shift = 16; shift >= 0; shift -= 8)
		if (opcode >> shift || shift == 0)
			buffer_put_u8(out, (uint8_t)(opcode >> shift));
	if (rm.is_memory)
		put_address(out, (reg & 7) << 3, rm, immediate_size);
	else
		buffer_put_u8(out, 0xc0 | (reg & 7) << 3 | (rm.base & 7));
	buffer_append(out, &immediate, immediate_size);
}

void encode_load(struct buffer *out, enum reg to, struct operand from, int size, bool is_signed)
{
	if (size == 8 || (size == 4 && !is_signed))
		encode_modrm(out, 0x8b, size, to, from, 0, 0);
	else if (size == 4)
		encode_modrm(out, 0x63, 8, to, from, 0, 0);
	else
		encode_modrm(out, (is_signed ? 0x0fbe : 0x0fb6) + (size == 2), is_signed ? 8 : 4,
		             to, from, 0, 0);
}

void encode_store(struct buffer *out, struct operand to, enum reg from, int size)
{
	encode_modrm(out, size == 1 ? 0x88 : 0x89, size, from, to, 0, 0);
}

void encode_store_constant(struct buffer *out, struct operand to, int32_t value, int size)
{
	encode_modrm(out, size == 1 ? 0xc6 : 0xc7, size, 0, to, size == 8 ? 4 : size, value);
}

static void put_with_reg(struct buffer *out, unsigned rex, uint8_t opcode, enum reg reg)
{
	rex |= is_extended(reg) ? REX_B : 0;
	if (rex)
		buffer_put_u8(out, REX | rex);
	buffer_put_u8(out, opcode | (reg & 7));
}

void encode_constant(struct buffer *out, enum reg to, uint64_t value)
{
	if (value <= UINT32_MAX) {
		put_with_reg(out, 0, 0xb8, to);
		buffer_put_u32(out, (uint32_t)value);
	} else if ((int64_t)value == (int32_t)value) {
		encode_store_constant(out, in_reg(to), (int32_t)value, 8);
	} else {
		put_with_reg(out, REX_W, 0xb8, to);
		buffer_put_u64(out, value);
	}
}

void encode_lea(struct buffer *out, enum reg to, struct operand address)
{
	encode_modrm(out, 0x8d, 8, to, address, 0, 0);
}

void encode_push(struct buffer *out, enum reg reg)
{
	put_with_reg(out, 0, 0x50, reg);
}

void encode_push_constant(struct buffer *out, int32_t value)
{
	buffer_put_u8(out, 0x68);
	buffer_put_u32(out, (uint32_t)value);
}

void encode_pop(struct buffer *out, enum reg reg)
{
	put_with_reg(out, 0, 0x58, reg);
}

void encode_ret(struct buffer *out)
{
	buffer_put_u8(out, 0xc3);
}

void encode_call_through(struct buffer *out, struct operand pointer)
{
	encode_modrm(out, 0xff, 4, 2, pointer, 0, 0);
}

void encode_jump_through(struct buffer *out, struct operand pointer)
{
	encode_modrm(out, 0xff, 4, 4, pointer, 0, 0);
}

void encode_jump_far(struct buffer *out, uint64_t address)
{
	encode_jump_through(out,
	                    at_reg(RIP, (int32_t)(out->size + FAR_JUMP_SIZE - sizeof address)));
	buffer_put_u64(out, address);
}

void encode_compare_constant(struct buffer *out, struct operand left, int32_t right, int size)
{
	if (size == 1 || right == (int8_t)right)
		encode_modrm(out, size == 1 ? 0x80 : 0x83, size, 7, left, 1, right);
	else
		encode_modrm(out, 0x81, size, 7, left, size == 2 ? 2 : 4, right);
}

void encode_flags_to_ax(struct buffer *out)
{
	buffer_append(out, "\x9f\x0f\x90\xc0", 4); /* lahf; seto %al */
}

void encode_flags_from_ax(struct buffer *out)
{
	buffer_append(out, "\x04\x7f\x9e", 3); /* add $127, %al overflows if AL is 1; sahf */
}

static size_t put_branch(struct buffer *out, uint8_t opcode)
{
	buffer_put_u8(out, opcode);
	buffer_put_u32(out, 0);
	return out->size;
}

size_t encode_jump(struct buffer *out)
{
	return put_branch(out, 0xe9);
}

size_t encode_jump_if(struct buffer *out, enum condition condition)
{
	buffer_put_u8(out, 0x0f);
	return put_branch(out, 0x80 | condition);
}

size_t encode_call(struct buffer *out)
{
	return put_branch(out, 0xe8);
}

void encode_aim(struct buffer *out, size_t branch, int64_t destination)
{
	int32_t distance = (int32_t)(destination - (int64_t)branch);
	memcpy(out->bytes + branch - sizeof distance, &distance, sizeof distance);
}
