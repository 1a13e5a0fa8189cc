/* Code that makes a system call for the rest of a transfer, and then returns from the first call
 * with the total. It uses no stack, and leaves the flags alone. */
#pragma once

#include "x86_64/engine/cpu.h"

#define FINISHER_CODE_MAX 128

/* It stays in the target, where a later supervisor can read it. */
struct finisher {
	uint64_t first, last; /* the addresses of its first and last instructions */
	uint64_t pc, args[6]; /* of the call that was cut short */
	int64_t number, done;
};

/* `cpu` is that of a thread whose call has just been cut short. */
void finisher_init(struct finisher *finisher, uint8_t code[FINISHER_CODE_MAX], uint64_t address,
                   const struct cpu_state *cpu);
/* `cpu` has the call and the arguments for the rest. */
void finisher_enter(const struct finisher *finisher, struct cpu_state *cpu);
/* From anywhere in the code, to the end of the first call. */
void finisher_leave(const struct finisher *finisher, struct cpu_state *cpu);
