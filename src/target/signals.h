/* Passes a tracee's signals on, so that its handlers see the program's own PC, stack and
 * registers, and never run in the middle of a firing. */
#pragma once

#include "target/tracee.h"

/* Takes a thread at a signal's stop, and resumes it. */
void signal_deliver(struct thread *thread);
/* For a thread at a system call's stop: the signal with which to resume it, or 0. */
int signal_at_syscall(struct thread *thread, const struct cpu_state *cpu);
