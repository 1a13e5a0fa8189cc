/* Acts on the stops of tracees. What needs a whole space to stand still is only noted here, and
 * done between events. */
#pragma once

#include "target/tracee.h"

/* False if no tracee has stopped. */
bool events_handle_one(struct target *target);

/* Stops every thread of the space, and keeps each stopped until as many releases have followed.
 * Other spaces are served meanwhile. False if no thread is left. */
bool space_hold(struct space *space);
void space_release(struct space *space);
/* Waits for the threads of a space that has a hold. False after a timeout; -1 is none. */
bool space_await_hold(struct space *space, int milliseconds);
