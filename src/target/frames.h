/* Every place where a held space will go on: each thread's PC, and those that signal frames on
 * its stacks have saved. */
#pragma once

#include "target/tracee.h"

/* Changes `pc` and returns true to move it. */
typedef bool pc_mover(void *context, uint64_t *pc);

void frames_move_pcs(const struct space *space, pc_mover *move, void *context);
/* The same, but the handler of a fault still sees the original PC, as in faults.h. */
void frames_move_into_pool(const struct space *space, pc_mover *move, void *context);
