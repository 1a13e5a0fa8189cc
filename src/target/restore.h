/* Takes out of a process all that a supervisor has put in. */
#pragma once

#include "target/tracee.h"

/* For a space that is held and new: removes what a supervisor that died has left. */
int restore_leftovers(struct space *space, struct error *err);

/* Restores the space and detaches from its threads. */
void restore_and_detach(struct space *space);
