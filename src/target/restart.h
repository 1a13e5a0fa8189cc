/* Hides from a program that we have stopped it in a system call. A call that failed is restarted
 * (here), keeps its deadline (deadline.h), and one that was cut short is finished (transfer.h). */
#pragma once

#include "target/tracee.h"

/* For a thread at a signal's stop. Updates both `cpu` and the thread. */
void restart_hide_stop(struct thread *thread, struct cpu_state *cpu);
/* The same at a trap. */
void restart_hide_trap(struct thread *thread, struct cpu_state *cpu);
/* Whether it is one of the calls in which threads commonly sleep. */
bool restart_knows_wait(long number);
/* Whether a stop in this blocked call is known to leave no trace. */
bool restart_can_hide(const struct cpu_state *cpu);
