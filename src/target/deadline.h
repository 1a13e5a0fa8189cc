/* A wait that is restarted begins its timeout anew. So the supervisor watches it, and ends it when
 * the first one would have ended. The registers stay as they are, in case the supervisor dies. */
#pragma once

#include "target/tracee.h"

/* Just before a thread is interrupted, where no hook may have seen its wait begin. */
void deadline_note_sleep(struct thread *thread);
/* For a call that is about to be restarted. One that is overdue gets its timeout's result. */
void deadline_keep(struct thread *thread, struct cpu_state *cpu);
/* At a system call's stop. */
void deadline_note_syscall(struct thread *thread, const struct cpu_state *cpu);
/* Interrupts the threads that are overdue. Returns the milliseconds until the next is, or -1. */
int deadline_serve(struct target *target);
/* For a held thread that is about to be detached: shortens the timeout itself, where it can. */
void deadline_hand_back(struct thread *thread);
