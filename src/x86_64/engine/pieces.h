/* Runs of instructions that several kinds of stub share. */
#pragma once

#include "abi/area.h"
#include "x86_64/encode/encode.h"

/* Those of the REG_BIT mask, but for RAX, go to the context or come back. */
static inline void transfer_registers(struct buffer *out, uint32_t clobbered, bool saving)
{
	for (enum reg reg = RCX; reg < REG_COUNT; reg++) {
		struct operand slot = at_gs(GS_CONTEXT(engine.saved) + 8 * (int32_t)reg);
		if (clobbered & REG_BIT(reg) && saving)
			encode_store(out, slot, reg, 8);
		else if (clobbered & REG_BIT(reg))
			encode_load(out, reg, slot, 8, false);
	}
}

/* If the stack ends within `depth`, the fault must come while the registers are the program's. */
static inline void try_stack(struct buffer *pool, int32_t depth)
{
	encode_store_constant(pool, at_reg(RSP, -depth), 0, 1);
}

/* By its absolute address: GS cannot be trusted until the gate is known to be open. Uses RAX. */
static inline size_t jump_if_closed(struct buffer *out, uint64_t gate, bool ignores_stop)
{
	enum {
		TEST_BYTE = 0x84,
		TEST = 0x85
	};
	buffer_put_u8(out, 0xa1); /* movabs ADDRESS, %eax */
	buffer_put_u64(out, gate + GATE_TEST_OFFSET);
	encode_modrm(out, ignores_stop ? TEST_BYTE : TEST, 4, RAX, in_reg(RAX), 0, 0);
	return encode_jump_if(out, CC_NE);
}
