/* Passes a tracee's signals on, so that its handlers see the program's own PC, stack and
 * registers, and never run in the middle of a firing. */
#pragma once

#include "target/tracee.h"

/* Each takes a thread at the stop that it names. Only the first resumes it. */
void signal_deliver(struct thread *thread);
void signal_note_trap(struct thread *thread, const struct cpu_state *cpu);
void signal_note_syscall(struct thread *thread, const struct cpu_state *cpu);
