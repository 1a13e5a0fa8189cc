/* Tells a process's runtime which of its modules have user tags, and where. */
#pragma once

#include "target/tracee.h"

/* After the list of modules has changed. Does nothing unless the script reads tags. */
void tags_update(struct space *space);

/* For a clause that runs in the tracer. The thread is stopped, or waits at the doorbell. */
void tags_describe(const struct thread *thread, struct thread_tags *tags);
