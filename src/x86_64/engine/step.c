#include "x86_64/engine/step.h"

#include <Zydis/Zydis.h>
#include <string.h>

struct decoded {
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode(const struct step *step, size_t offset, struct decoded *out)
{
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, step->code + offset,
	                                           step->code_size - offset, &out->info,
	                                           out->operands));
}

static bool is_branch(const struct decoded *instruction)
{
	ZydisInstructionCategory category = instruction->info.meta.category;
	return category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR ||
	       category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET;
}

static bool condition_holds(enum condition condition, uint64_t flags)
{
	bool carry = flags & 1, parity = flags >> 2 & 1, zero = flags >> 6 & 1;
	bool sign = flags >> 7 & 1, overflow = flags >> 11 & 1;
	bool less = sign != overflow;
	const bool pairs[] = { overflow, carry,  zero, carry || zero,
		               sign,     parity, less, less || zero };
	return pairs[condition >> 1] != (condition & 1);
}

static bool is_taken(const struct decoded *branch, struct cpu_state *cpu)
{
	bool zero = condition_holds(CC_E, cpu->regs.eflags);
	switch (branch->info.mnemonic) {
	case ZYDIS_MNEMONIC_JRCXZ:
		return cpu->regs.rcx == 0;
	case ZYDIS_MNEMONIC_JECXZ:
		return (uint32_t)cpu->regs.rcx == 0;
	case ZYDIS_MNEMONIC_LOOP:
		return --cpu->regs.rcx != 0;
	case ZYDIS_MNEMONIC_LOOPE:
		return --cpu->regs.rcx != 0 && zero;
	case ZYDIS_MNEMONIC_LOOPNE:
		return --cpu->regs.rcx != 0 && !zero;
	default:
		return condition_holds(branch->info.opcode & 15, cpu->regs.eflags);
	}
}

static uint64_t register_value(const struct cpu_state *cpu, ZydisRegister reg, uint64_t next)
{
	if (reg == ZYDIS_REGISTER_NONE)
		return 0;
	return reg == ZYDIS_REGISTER_RIP ? next : cpu_get(cpu, (uint8_t)ZydisRegisterGetId(reg));
}

static bool find_destination(const struct step *step, const struct decoded *branch,
                             const struct cpu_state *cpu, uint64_t *destination)
{
	const ZydisDecodedOperand *operand = &branch->operands[0];
	uint64_t next = cpu_pc(cpu) + branch->info.length;
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		*destination = next + operand->imm.value.u;
		return true;
	}
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		*destination = register_value(cpu, operand->reg.value, next);
		return true;
	}
	uint64_t address = register_value(cpu, operand->mem.base, next) +
	                   register_value(cpu, operand->mem.index, next) * operand->mem.scale +
	                   (uint64_t)operand->mem.disp.value;
	if (operand->mem.segment == ZYDIS_REGISTER_GS)
		address += cpu->regs.gs_base;
	if (operand->mem.segment == ZYDIS_REGISTER_FS)
		address += cpu->regs.fs_base;
	return step->read_word(step->memory, address, destination);
}

static enum step_outcome take_return(const struct step *step, const struct decoded *ret,
                                     struct cpu_state *cpu)
{
	uint64_t destination;
	if (!step->read_word(step->memory, cpu_sp(cpu), &destination))
		return STEP_FAILED;
	cpu->regs.rsp += 8 + (ret->info.operand_count_visible ? ret->operands[0].imm.value.u : 0);
	cpu_set_pc(cpu, destination);
	return STEP_BRANCHED;
}

static enum step_outcome take_branch(const struct step *step, const struct decoded *branch,
                                     struct cpu_state *cpu, uint64_t *resume)
{
	ZydisInstructionCategory category = branch->info.meta.category;
	uint64_t next = cpu_pc(cpu) + branch->info.length, destination;
	if (category == ZYDIS_CATEGORY_RET)
		return take_return(step, branch, cpu);
	if (!find_destination(step, branch, cpu, &destination))
		return STEP_FAILED;
	if (category == ZYDIS_CATEGORY_CALL) {
		/* Only stubs call: a moved call is a push and a jump. */
		if (!step->write_word(step->memory, cpu_sp(cpu) - 8, step->checkpoint))
			return STEP_FAILED;
		cpu->regs.rsp -= 8;
		cpu_set_pc(cpu, destination);
		*resume = next;
		return STEP_RUN;
	}
	bool taken = category == ZYDIS_CATEGORY_UNCOND_BR || is_taken(branch, cpu);
	cpu_set_pc(cpu, taken ? destination : next);
	return STEP_BRANCHED;
}

static bool copy_instruction(const struct step *step, const struct decoded *instruction,
                             uint64_t pc, struct buffer *copy)
{
	const ZydisDecodedInstruction *info = &instruction->info;
	size_t start = copy->size;
	int64_t moved = info->raw.disp.value + (int64_t)(pc - step->buffer);
	bool is_relative = info->attributes & ZYDIS_ATTRIB_IS_RELATIVE;
	if (is_relative && moved != (int32_t)moved)
		return false;
	buffer_append(copy, step->code + start, info->length);
	if (is_relative)
		memcpy(copy->bytes + start + info->raw.disp.offset, &moved, sizeof(int32_t));
	return true;
}

enum step_outcome step_forward(const struct step *step, struct cpu_state *cpu, struct buffer *copy,
                               uint64_t *resume)
{
	struct decoded instruction;
	if (decode(step, 0, &instruction) && is_branch(&instruction))
		return take_branch(step, &instruction, cpu, resume);

	while (decode(step, copy->size, &instruction) && !is_branch(&instruction) &&
	       copy->size + instruction.info.length + FAR_JUMP_SIZE <= STEP_BUFFER_SIZE)
		if (!copy_instruction(step, &instruction, cpu_pc(cpu), copy))
			break;
	if (copy->size == 0)
		return STEP_FAILED;
	*resume = cpu_pc(cpu) + copy->size;
	encode_jump_far(copy, step->checkpoint);
	cpu_set_pc(cpu, step->buffer);
	return STEP_RUN;
}
