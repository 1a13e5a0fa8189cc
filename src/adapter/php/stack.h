/* With its probes on, PHP makes a native call for each of the script's, where it otherwise makes
 * none. So recursion that works untraced needs more stack than the usual limit allows. */
#pragma once

#include "adapter/host.h"

/* Extends the main thread's stack, and leaves the limit that the process and its children see. */
bool php_extend_stack(const struct host *host);
