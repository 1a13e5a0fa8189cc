/* Code that makes a stopped thread do one thing for the supervisor. It ends by restoring the
 * signal mask and the registers and jumping back, in case the supervisor dies meanwhile. */
#pragma once

#include "base/buffer.h"
#include "x86_64/engine/cpu.h"

#define INJECTION_CODE_MAX 192

struct injection {
	uint64_t function; /* 0 for a system call */
	long number;
	uint64_t args[6];
	uint64_t stack_top; /* for a function */
	/* For mmap: the code goes on to unmap the result, unless the supervisor lives to stop it.
	 */
	bool is_tentative;
};

struct injection_code {
	struct buffer bytes;
	struct cpu_state start;
	/* Does nothing but restore, and never leaves the thread's own stack. */
	struct cpu_state finish;
	/* Once the system call that ends here has returned, injection_result is ready. */
	uint64_t last_syscall_end;
};

/* `address` is where the code will stand; `cpu` and `signal_mask` are what it restores. */
void injection_code_init(struct injection_code *code, const struct injection *injection,
                         uint64_t address, const struct cpu_state *cpu, uint64_t signal_mask);

int64_t injection_result(const struct injection *injection, const struct cpu_state *cpu);
