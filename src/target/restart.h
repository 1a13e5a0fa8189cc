/* Hides from a program that we have stopped it in a system call. */
#pragma once

#include "target/tracee.h"

/* For a thread at a trap or a signal's stop. Updates both `cpu` and the thread. */
void restart_hide_stop(struct thread *thread, struct cpu_state *cpu);
