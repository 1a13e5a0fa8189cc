#include "x86_64/engine/cpu.h"

#include <stddef.h>
#include <string.h>

#include "base/alloc.h"

enum {
	USER_CODE_SEGMENT = 0x33
};

#define FIELD(name) offsetof(struct user_regs_struct, name)

static const uint8_t register_offsets[REG_COUNT] = {
	FIELD(rax), FIELD(rcx), FIELD(rdx), FIELD(rbx), FIELD(rsp), FIELD(rbp),
	FIELD(rsi), FIELD(rdi), FIELD(r8),  FIELD(r9),  FIELD(r10), FIELD(r11),
	FIELD(r12), FIELD(r13), FIELD(r14), FIELD(r15),
};

static const enum reg syscall_arguments[] = { RDI, RSI, RDX, R10, R8, R9 };

static uint64_t word_at(const void *bytes, size_t offset)
{
	uint64_t value;
	memcpy(&value, (const uint8_t *)bytes + offset, sizeof value);
	return value;
}

uint64_t cpu_get(const struct cpu_state *cpu, enum reg reg)
{
	return word_at(&cpu->regs, register_offsets[reg]);
}

void cpu_set(struct cpu_state *cpu, enum reg reg, uint64_t value)
{
	memcpy((uint8_t *)&cpu->regs + register_offsets[reg], &value, sizeof value);
}

void cpu_list_registers(const struct cpu_state *cpu, struct site_registers *registers)
{
	memcpy(registers->values, &cpu->regs, sizeof registers->values);
}

uint64_t cpu_syscall_arg(const struct cpu_state *cpu, unsigned index)
{
	return cpu_get(cpu, syscall_arguments[index]);
}

void cpu_set_syscall_arg(struct cpu_state *cpu, unsigned index, uint64_t value)
{
	cpu_set(cpu, syscall_arguments[index], value);
}

bool cpu_will_restart(const struct cpu_state *cpu)
{
	int64_t result = cpu_syscall_result(cpu);
	return cpu_syscall_number(cpu) >= 0 &&
	       (result == RESTART_IF_ALLOWED || result == RESTART_ALWAYS ||
	        result == RESTART_UNLESS_HANDLED || result == RESTART_WITH_BLOCK);
}

void cpu_finish_checkpoint(struct cpu_state *cpu, const struct checkpoint *checkpoint)
{
	static const enum reg saved[] = { RAX, RCX, RDX, RSI, RDI, R10, R11 };
	for (size_t i = 0; i < ARRAY_LENGTH(saved); i++)
		cpu_set(cpu, saved[i], checkpoint->saved[saved[i]]);
	cpu_set_pc(cpu, checkpoint->resume);
	cpu_forget_syscall(cpu);
}

bool cpu_is_64_bit(const struct cpu_state *cpu)
{
	return cpu->regs.cs == USER_CODE_SEGMENT;
}

bool cpu_is_signal_frame(const uint8_t *bytes, uint64_t address)
{
	enum {
		FLAGS = 8,
		LINK = 16,
		SEGMENTS = 192,
		VECTOR_STATE = 232,
		KNOWN_FLAGS = 7
	};
	/* The kernel puts the vector registers just above the frame, aligned to 64. */
	uint64_t vector_state = word_at(bytes, VECTOR_STATE);
	return (uint16_t)word_at(bytes, SEGMENTS) == USER_CODE_SEGMENT &&
	       word_at(bytes, FLAGS) <= KNOWN_FLAGS && word_at(bytes, LINK) == 0 &&
	       vector_state % 64 == 0 && vector_state - address - SIGNAL_FRAME_SIZE < 128;
}
