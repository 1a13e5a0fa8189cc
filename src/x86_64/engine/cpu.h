/* A stopped thread's registers, under names that do not depend on the CPU. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

#include "abi/engine.h"
#include "abi/x86_64/registers.h"
#include "x86_64/encode/encode.h"

struct cpu_state {
	struct user_regs_struct regs;
};

enum {
	SYSCALL_INSTRUCTION_SIZE = 2,
	RED_ZONE_SIZE = 128
};

/* The kernel's own results for a call that it may restart. No program ever sees them. */
enum {
	RESTART_IF_ALLOWED = -512,
	RESTART_ALWAYS = -513,
	RESTART_UNLESS_HANDLED = -514,
	RESTART_WITH_BLOCK = -516,
};

uint64_t cpu_get(const struct cpu_state *cpu, enum reg reg);
void cpu_set(struct cpu_state *cpu, enum reg reg, uint64_t value);
void cpu_list_registers(const struct cpu_state *cpu, struct site_registers *registers);

static inline uint64_t cpu_pc(const struct cpu_state *cpu)
{
	return cpu->regs.rip;
}

static inline void cpu_set_pc(struct cpu_state *cpu, uint64_t pc)
{
	cpu->regs.rip = pc;
}

static inline uint64_t cpu_sp(const struct cpu_state *cpu)
{
	return cpu->regs.rsp;
}

static inline void cpu_set_sp(struct cpu_state *cpu, uint64_t sp)
{
	cpu->regs.rsp = sp;
}

static inline uint64_t cpu_thread_pointer(const struct cpu_state *cpu)
{
	return cpu->regs.fs_base;
}

static inline void cpu_set_thread_pointer(struct cpu_state *cpu, uint64_t pointer)
{
	cpu->regs.fs_base = pointer;
}

/* Indexed by enum ureg, up to UREG_SS. */
static inline const uint64_t *cpu_uregs(const struct cpu_state *cpu)
{
	return (const uint64_t *)&cpu->regs;
}

/* The register that points to the thread's lane. */
static inline uint64_t cpu_lane_base(const struct cpu_state *cpu)
{
	return cpu->regs.gs_base;
}

static inline void cpu_set_lane_base(struct cpu_state *cpu, uint64_t base)
{
	cpu->regs.gs_base = base;
}

/* Negative unless the thread entered the kernel by a system call. */
static inline long cpu_syscall_number(const struct cpu_state *cpu)
{
	return (int)cpu->regs.orig_rax;
}

static inline void cpu_set_syscall_number(struct cpu_state *cpu, long number)
{
	cpu->regs.orig_rax = (uint64_t)number;
}

static inline void cpu_forget_syscall(struct cpu_state *cpu)
{
	cpu_set_syscall_number(cpu, -1);
}

static inline int64_t cpu_syscall_result(const struct cpu_state *cpu)
{
	return (int64_t)cpu->regs.rax;
}

static inline void cpu_set_syscall_result(struct cpu_state *cpu, int64_t result)
{
	cpu->regs.rax = (uint64_t)result;
}

uint64_t cpu_syscall_arg(const struct cpu_state *cpu, unsigned index);
void cpu_set_syscall_arg(struct cpu_state *cpu, unsigned index, uint64_t value);

/* Whether the kernel will go back to the syscall instruction, unless a handler runs first. */
bool cpu_will_restart(const struct cpu_state *cpu);

/* Does the rest of rt_checkpoint's work, for a thread that has made its system call. */
void cpu_finish_checkpoint(struct cpu_state *cpu, const struct checkpoint *checkpoint);

bool cpu_is_64_bit(const struct cpu_state *cpu);

/* Offsets in the signal frame that the stack pointer shows at a handler's first instruction. */
enum {
	SIGNAL_FRAME_CONTEXT = 8, /* where it points when the handler has returned */
	SIGNAL_FRAME_SP = 168,
	SIGNAL_FRAME_PC = 176,
	SIGNAL_FRAME_INFO = 312,
	SIGNAL_FRAME_SIZE = 440,
};

/* Whether these SIGNAL_FRAME_SIZE bytes, found at `address`, look like a signal frame. */
bool cpu_is_signal_frame(const uint8_t *bytes, uint64_t address);
