/* Moves a stopped thread forward through a trampoline. The trap flag is no way to do that: it
 * stays set if the supervisor dies, and the trap then kills the target. */
#pragma once

#include <stddef.h>

#include "base/buffer.h"
#include "x86_64/engine/cpu.h"

#define STEP_BUFFER_SIZE 128

struct step {
	const uint8_t *code; /* the bytes at the thread's PC */
	size_t code_size;
	uint64_t buffer;     /* where a copy may run; within 2 GB of all that the code refers to */
	uint64_t checkpoint; /* rt_checkpoint */
	void *memory;
	bool (*read_word)(void *memory, uint64_t address, uint64_t *word);
	bool (*write_word)(void *memory, uint64_t address, uint64_t word);
};

enum step_outcome {
	STEP_BRANCHED, /* the registers now show the state after a branch */
	STEP_RUN,      /* the thread must run; it will get to the checkpoint */
	STEP_FAILED,
};

/* Takes a branch at once. Straight code is copied to `copy`, for the caller to write to the
 * buffer, at the same offsets; a call is made to return to the checkpoint. For STEP_RUN, `resume`
 * is where the checkpoint must go on. */
enum step_outcome step_forward(const struct step *step, struct cpu_state *cpu, struct buffer *copy,
                               uint64_t *resume);
