/* Gives the stack walker what it needs (abi/unwind.h), if the script has stacks or symbols. */
#pragma once

#include "target/tracee.h"

/* The room for a process's maps of modules, at the end of its code region. */
size_t stacks_maps_size(const struct target *target);

/* Numbers a module's file and makes its table, unless that is done. It may be an errand. */
void stacks_prepare_file(struct target *target, const struct module *module);
/* Shows the process's threads its modules as they are now. They may be walking meanwhile. */
void stacks_update(struct space *space);
/* For a forked child, before it runs. */
void stacks_inherit(struct space *space, const struct space *parent);

/* For a thread that is stopped, or waits at the doorbell. False if the script needs none of it. */
bool stacks_describe(const struct thread *thread, struct thread_stack *stack);
