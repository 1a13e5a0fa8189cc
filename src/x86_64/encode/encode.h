/* Appends x86-64 instructions to a buffer. Branches within one buffer are position-independent. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

/* In the order of their encodings. */
enum reg {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	REG_COUNT,
	NO_REG = REG_COUNT,
	RIP, /* as a base only: the displacement is then an offset in the buffer */
};

#define REG_BIT(reg) (1u << (reg))
#define CALLER_SAVED_REGS                                                                          \
	(REG_BIT(RAX) | REG_BIT(RCX) | REG_BIT(RDX) | REG_BIT(RSI) | REG_BIT(RDI) | REG_BIT(R8) |  \
	 REG_BIT(R9) | REG_BIT(R10) | REG_BIT(R11))

/* In the order of their encodings; flipping the low bit negates one. */
enum condition {
	CC_O,
	CC_NO,
	CC_B,
	CC_AE,
	CC_E,
	CC_NE,
	CC_BE,
	CC_A,
	CC_S,
	CC_NS,
	CC_P,
	CC_NP,
	CC_L,
	CC_GE,
	CC_LE,
	CC_G,
};

enum segment {
	SEGMENT_NONE = 0,
	SEGMENT_FS = 0x64,
	SEGMENT_GS = 0x65
};

/* A register, or memory. */
struct operand {
	bool is_memory;
	enum reg base, index;
	uint8_t scale;
	enum segment segment;
	int32_t displacement;
};

static inline struct operand in_reg(enum reg reg)
{
	return (struct operand){ .base = reg, .index = NO_REG };
}

static inline struct operand at_reg(enum reg base, int32_t displacement)
{
	return (struct operand){ true, base, NO_REG, 1, SEGMENT_NONE, displacement };
}

static inline struct operand at_gs(int32_t displacement)
{
	return (struct operand){ true, NO_REG, NO_REG, 1, SEGMENT_GS, displacement };
}

/* Any instruction with a ModRM byte. `opcode` has up to three bytes, first byte highest; `size`
 * is that of the operands (1, 2, 4 or 8) and picks the prefixes; `reg` is a register or an opcode
 * extension; an immediate of `immediate_size` bytes, which may be 0, follows. */
void encode_modrm(struct buffer *out, uint32_t opcode, int size, unsigned reg, struct operand rm,
                  int immediate_size, int32_t immediate);

/* None of these touches the flags. */
void encode_load(struct buffer *out, enum reg to, struct operand from, int size, bool is_signed);
void encode_store(struct buffer *out, struct operand to, enum reg from, int size);
void encode_store_constant(struct buffer *out, struct operand to, int32_t value, int size);
void encode_constant(struct buffer *out, enum reg to, uint64_t value);
void encode_lea(struct buffer *out, enum reg to, struct operand address);
void encode_push(struct buffer *out, enum reg reg);
void encode_push_constant(struct buffer *out, int32_t value);
void encode_pop(struct buffer *out, enum reg reg);
void encode_ret(struct buffer *out);
void encode_call_through(struct buffer *out, struct operand pointer);
void encode_jump_through(struct buffer *out, struct operand pointer);
/* To an absolute address, in FAR_JUMP_SIZE bytes. */
void encode_jump_far(struct buffer *out, uint64_t address);

#define FAR_JUMP_SIZE 14

void encode_compare_constant(struct buffer *out, struct operand left, int32_t right, int size);
/* The arithmetic flags go to AX and back, far faster than with pushf and popf. */
void encode_flags_to_ax(struct buffer *out);
void encode_flags_from_ax(struct buffer *out);

/* Each returns a handle with which encode_aim sets its destination. */
size_t encode_jump(struct buffer *out);
size_t encode_jump_if(struct buffer *out, enum condition condition);
size_t encode_call(struct buffer *out);
/* `destination` is an offset from the buffer's start, and may lie outside it. */
void encode_aim(struct buffer *out, size_t branch, int64_t destination);

static inline void encode_aim_here(struct buffer *out, size_t branch)
{
	encode_aim(out, branch, (int64_t)out->size);
}
