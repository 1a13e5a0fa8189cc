/* Takes hold of a process that is already running. */
#pragma once

#include "target/tracee.h"

/* Attaches to every thread, and leaves the space new and held. NULL after a failure. */
struct process *attach_process(struct target *target, pid_t pid, struct error *err);
