/* The passes. Each keeps a function's meaning, and says whether it changed anything. */
#pragma once

#include "ir/ir.h"

/* Computes what is constant, applies identities, and drops code that cannot be reached. */
bool ir_fold(struct ir_function *function);
/* Shortens chains of jumps, and drops jumps and labels that do nothing. */
bool ir_thread_jumps(struct ir_function *function);
/* Drops what computes an unused result. */
bool ir_prune(struct ir_function *function);
/* Makes one copyinstr() of an argument serve all others of it. Runs once. */
bool ir_reuse_strings(struct ir_function *function);
/* For a firing that calls nothing but rt_timestamp, and so has no record whose time the consumer
 * must know. Where the CPU's counter is not to be trusted, the result begins with a rare call to
 * IR_ROUTINE_GUARDED, as a guard does. ir_optimize leaves this one out. */
bool ir_inline_clock(struct ir_function *function);
/* For a snippet. A rare call that comes before all effects becomes one to IR_ROUTINE_GUARDED, after
 * the function's end, which does the firing anew. ir_optimize leaves this one out. */
bool ir_exit_at_rare_calls(struct ir_function *function);
/* Turns a load from the thread's memory that is used once into an IR_SLOT operand. Runs last. */
bool ir_fuse_slots(struct ir_function *function);

/* Is shown a function after each step that changed it, to check it or to print it. */
struct ir_observer {
	void (*observe)(void *argument, const char *step, const struct ir_function *function);
	void *argument;
};

/* Runs them all. The observer may be zeroed. */
void ir_optimize(struct ir_function *function, struct ir_observer observer);
/* Removes each IR_NOTHING, and says whether there was any. */
bool ir_compact(struct ir_function *function);
