/* Lets a process go just before it does what would make tracing harm it. */
#pragma once

#include "target/tracee.h"

/* For a thread that waits with REQUEST_GUARD. It may be detached when this returns, or its space
 * may want release; otherwise it can be answered. */
void guard_serve(struct thread *thread);

/* For a held space that has been running without hooks. False if it has done such a thing
 * meanwhile, and now wants release. */
bool guard_catch_up(struct space *space);
