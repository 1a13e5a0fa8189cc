/* Tells the runtime which interpreters a process holds, for jstack(). */
#pragma once

#include "target/tracee.h"

/* After the space's modules have changed. */
void interpreters_update(struct space *space);
/* The same table, for a clause that runs in the tracer. */
void interpreters_list(const struct space *space, struct interpreters *interpreters);
