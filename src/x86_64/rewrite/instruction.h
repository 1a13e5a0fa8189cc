/* One decoded instruction. Only instruction.c knows the general decoder. */
#pragma once

#include "x86_64/encode/encode.h"

enum flow {
	FLOW_PLAIN,
	FLOW_BRANCH, /* conditional */
	FLOW_CALL,
	FLOW_CALL_INDIRECT,
	FLOW_SYSCALL,
	FLOW_JUMP,
	FLOW_JUMP_INDIRECT,
	FLOW_RETURN,
	FLOW_TRAP, /* int3, ud2, hlt: a signal handler may resume behind it */
};

enum trait {
	IS_FILLER = 1 << 0, /* a nop or int3, as assemblers and linkers pad with */
	IS_ENDBR = 1 << 1,
	IS_LEA = 1 << 2,
	IS_IMMOVABLE = 1 << 3,
	IS_IMPLAUSIBLE = 1 << 4,     /* not in user programs: the bytes are probably data */
	IS_COUNTING_BRANCH = 1 << 5, /* loop and jrcxz, which have no long form */
	/* Found by analysis: */
	IS_THROUGH_THUNK = 1 << 6, /* to a retpoline, which jumps on to `thunk_register` */
	IS_BRANCHED_TO = 1 << 7,   /* by direct jumps that are all known */
	IS_POINTED_TO = 1 << 8,    /* by anything else */
	IS_EXAMINED = 1 << 9,      /* the two above are final */
};

struct instruction {
	uint64_t address;
	/* Of a direct branch or a RIP-relative operand; else a wide constant, which code at a fixed
	 * address may use as a pointer; else 0. */
	uint64_t target;
	struct region *region;
	uint16_t traits;
	uint8_t length;
	uint8_t flow;
	uint8_t condition;
	uint8_t thunk_register;
	uint8_t relative_at, relative_size; /* the field that counts from the instruction's end */
};

bool instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
                        struct instruction *out);
/* The same, without the shortcut of common.h. */
bool instruction_decode_any(const uint8_t *bytes, size_t size, uint64_t address,
                            struct instruction *out);

static inline uint64_t instruction_end(const struct instruction *instruction)
{
	return instruction->address + instruction->length;
}

static inline bool is_direct_jump(const struct instruction *instruction)
{
	return instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH;
}

static inline bool is_direct_transfer(const struct instruction *instruction)
{
	return is_direct_jump(instruction) || instruction->flow == FLOW_CALL;
}

static inline bool is_indirect_jump(const struct instruction *instruction)
{
	return instruction->flow == FLOW_JUMP_INDIRECT || (instruction->traits & IS_THROUGH_THUNK);
}

static inline bool is_call(const struct instruction *instruction)
{
	return instruction->flow == FLOW_CALL || instruction->flow == FLOW_CALL_INDIRECT;
}

/* It cannot move, and whatever runs behind it is reached as from elsewhere. So it is taken by
 * taking the ways to it, and its copy is a jump back. */
static inline bool stays_in_place(const struct instruction *instruction)
{
	return (instruction->traits & IS_IMMOVABLE) &&
	       (instruction->flow == FLOW_SYSCALL || instruction->flow == FLOW_CALL_INDIRECT ||
	        instruction->flow == FLOW_TRAP);
}

static inline bool falls_through(const struct instruction *instruction)
{
	return instruction->flow < FLOW_JUMP;
}

enum operation {
	OPERATION_OTHER,
	OPERATION_CONSTANT, /* to = constant */
	OPERATION_COPY,     /* to = operand, of 32 or 64 bits */
	OPERATION_ADDRESS,  /* to = an address that depends on no register */
	OPERATION_SHIFT,    /* to <<= constant */
	OPERATION_SUM, /* to = the sum or difference of `terms`, where NO_REG is anything else */
};

/* What an instruction does to the general registers; slower to learn than the above. */
struct effects {
	enum operation operation;
	uint32_t written; /* REG_BITs */
	enum reg to, terms[2];
	struct operand
		operand; /* the source, or the one in memory; of an indirect jump, its only one */
	bool accesses_memory;
	int64_t constant;
};

/* Of a whole instruction. */
struct effects instruction_effects(const uint8_t *bytes, size_t length);
/* The same, without the shortcut of common.h. */
struct effects instruction_effects_any(const uint8_t *bytes, size_t length);
