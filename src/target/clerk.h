/* A thread of the supervisor that answers the targets' questions (abi/facts.h). It stands apart
 * from ptrace, because the supervisor may be waiting for the very firing that asks. */
#pragma once

#include "area/area.h"

/* It serves for as long as the process lives. */
int clerk_start(struct area *area, struct error *err);
