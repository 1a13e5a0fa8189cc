/* Restartable sequences, which allocators use for per-CPU data. The kernel aborts one when its
 * thread goes on after a stop, but only if the thread goes on inside it. */
#pragma once

#include "target/tracee.h"

/* Before a stopped thread is sent elsewhere: aborts in `cpu` the sequence that it is in, if any. */
void rseq_abort(const struct thread *thread, struct cpu_state *cpu);
