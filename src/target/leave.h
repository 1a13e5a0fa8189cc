/* Brings a stopped thread out of our code, for a signal handler that must not see it, a sample or
 * a detach. Each step is one that the thread can finish without us. */
#pragma once

#include "target/tracee.h"

bool leave_is_needed(const struct space *space, uint64_t pc);

/* Whether the registers at `pc` are all the program's, as they are between two of its instructions,
 * moved or not. If so, `pc` becomes the original's address. */
bool leave_shows_program(const struct space *space, uint64_t *pc);

enum leave_goal {
	LEAVE_ALL,
	LEAVE_FIRING, /* only until leave_shows_program */
};

enum leave_outcome {
	LEAVE_DONE,
	LEAVE_UNDER_WAY, /* signals are blocked, and the thread must run to the checkpoint */
	LEAVE_STUCK,     /* in a loop that was moved whole, or at a branch that will fault */
};

/* Updates both `cpu` and the thread. */
enum leave_outcome leave_our_code(struct thread *thread, struct cpu_state *cpu,
                                  enum leave_goal goal);

/* Does the checkpoint's work for a thread that is past its first system call. */
void leave_skip_checkpoint(struct thread *thread, struct cpu_state *cpu);

/* For a fault in a step buffer: gives up the step, and makes `cpu` show the copied instruction.
 * False for a fault elsewhere. */
bool leave_cancel_step(struct thread *thread, struct cpu_state *cpu);

bool leave_is_at_checkpoint(const struct space *space, uint64_t pc);
