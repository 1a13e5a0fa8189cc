/* Lets libdscope run the code that it shares with dscope, whose allocators never return NULL. */
#pragma once

#include "lib/failure.h"

/* Returns -1 with errno set and `err` filled, or 0. */
typedef int attempt_work(void *context, struct error *err);

/* If memory runs out, the work is abandoned where it is, and the code is ENOMEM. What it was
 * building may then only be destroyed, and what only its local variables held is lost. */
int attempt(attempt_work *work, void *context, struct failure *failure);
