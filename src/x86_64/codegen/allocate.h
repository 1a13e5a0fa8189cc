/* Gives each temporary of a function a register, or a slot on the stack, for its whole life. */
#pragma once

#include "ir/ir.h"
#include "x86_64/encode/encode.h"

/* Never allocated: they carry the values and the addresses that an instruction cannot name. */
#define VALUE_SCRATCH R11
#define OTHER_SCRATCH R10

extern const enum reg argument_regs[IR_OPERANDS_MAX];

struct allocation {
	struct operand *homes; /* by temporary; slots count up from RSP */
	uint32_t used_regs;
	uint32_t slot_count;
	bool calls; /* outside rare code, where a call must keep every register */
};

struct allocation allocate_registers(const struct ir_function *function);
