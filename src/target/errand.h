/* A traced thread stands still at each signal, clone and watched system call until we have seen to
 * it. So slow work is done in a second thread, while this one goes on handling events. */
#pragma once

#include "target/tracee.h"

/* Returns when `work` has. It may call the hooks, but must touch no space, process or thread. */
void errand_run(struct target *target, void (*work)(void *), void *context);
/* For an event that needs a hook: only one thread at a time may call them. */
void errand_await(struct target *target);
