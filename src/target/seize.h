/* Gets hold of every thread of a running process, while they come, go, vfork and exec. */
#pragma once

#include "target/tracee.h"

/* The space is empty, and has one hold. Afterwards all of the process's threads are held in it,
 * unless it has exited or moved on to another by exec. After a failure only some are. */
int seize_process(struct process *process, struct space *space, struct error *err);
