/* Takes out of a process all that a supervisor has put in. */
#pragma once

#include "target/tracee.h"

/* Restores the space and detaches from its threads. */
void restore_and_detach(struct space *space);
