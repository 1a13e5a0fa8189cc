/* Keeps the patches of a space in step with the modules that it has mapped. */
#pragma once

#include "target/tracee.h"

/* `is_settled` says that no module is half mapped, so that semaphores are where they belong. */
void scan_modules(struct space *space, bool is_settled);
/* For a thread that waits in the loader's hook. */
void scan_at_loader_event(struct space *space);

/* Asks the `matches` hook about each module of a process that is not attached. */
bool scan_finds_match(struct target *target, pid_t pid);

/* Whether the libraries that the program starts with are all there. */
bool scan_loader_is_done(const struct space *space);
