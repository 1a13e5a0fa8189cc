/* Takes hold of processes that are already running. */
#pragma once

#include "target/tracee.h"

/* Attaches to every thread, and leaves the space new and held. NULL after a failure. */
struct process *attach_process(struct target *target, pid_t pid, struct error *err);

/* Attaches to the children, of any depth, that traced processes already have. */
void attach_descendants(struct target *target);

/* Looks for matches in those of the user's own processes that have changed since last time. */
void attach_matching(struct target *target, bool attaches);
void attach_forget_candidates(struct target *target);
