/* How a function of a language runtime calls an adapter's guest half. */
#pragma once

/* A stub skips the red zone, and pushes HOOK_MARK, the place where it goes on, and RAX. Then it
 * jumps to guest_enter with the handler in RAX. By the mark a detach finds that place. The
 * word before that place is the address of the hooked instruction, for the stack walker. */
#define HOOK_MARK 0x6b6f6f68
#define GUEST_STACK_SIZE (64 * 1024)

#ifndef __ASSEMBLER__

#include <stdint.h>

/* On the thread's own stack. A handler may change `args` and `result`. */
struct hooked_call {
	uint64_t args[6]; /* at an entry */
	uint64_t saved[3];
	uint64_t result; /* at an exit */
	uint64_t resume, mark, red_zone[16];
	uint64_t return_address;
	uint64_t more_args[]; /* at an entry, from the seventh on */
};

#endif
