/* A stop cuts a blocking transfer short. The thread then does the rest in a small mapping of its
 * own, a finisher, which returns the total and needs no supervisor. */
#pragma once

#include "target/tracee.h"

/* A quick test; transfer_finish looks closer. */
bool transfer_may_be_cut(const struct cpu_state *cpu);

/* For a thread that is about to leave a trap, or to be detached. */
void transfer_finish(struct thread *thread);

/* For a thread that has stopped in a finisher, also an earlier supervisor's: makes it look as if
 * its own call had been cut short just now. Updates both `cpu` and the thread. */
void transfer_come_back(struct thread *thread, struct cpu_state *cpu);
