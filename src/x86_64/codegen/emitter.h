/* What the two halves of the emitter share: operations.c has the instructions that compute, and
 * emit.c those that transfer control. */
#pragma once

#include "x86_64/codegen/allocate.h"

struct emitter {
	struct buffer *out;
	struct allocation allocation;
	size_t literals; /* their offset */
	uint32_t written_regs;
	int32_t pushed; /* bytes between RSP and the stack slots */
};

/* Opcode extensions of the two-operand arithmetic instructions. */
enum alu {
	ALU_ADD = 0,
	ALU_OR = 1,
	ALU_AND = 4,
	ALU_SUB = 5,
	ALU_XOR = 6,
	ALU_CMP = 7
};

/* Where a value other than a constant is. */
struct operand emitter_home(const struct emitter *emitter, struct ir_value value);
/* The register that a value is in, or NO_REG. */
enum reg emitter_reg(const struct emitter *emitter, struct ir_value value);
/* Leaves the flags alone. */
void emit_load(struct emitter *emitter, enum reg to, struct ir_value value);
void emit_result(struct emitter *emitter, struct ir_value result, enum reg from);
void emit_alu_constant(struct buffer *out, enum alu alu, struct operand to, int32_t constant);
/* Sets the flags for a comparison or a branch, and returns the condition under which it holds. */
enum condition emit_test(struct emitter *emitter, const struct ir_instruction *instruction);
/* Any instruction that does not transfer control. */
void emit_operation(struct emitter *emitter, const struct ir_instruction *instruction);
