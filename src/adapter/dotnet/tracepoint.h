/* What both halves know of a tracepoint of LTTng-UST up to 2.12. */
#pragma once

#include <stdint.h>

struct tracepoint {
	uint64_t name; /* "PROVIDER:EVENT" */
	/* Together these are the int that the runtime compares with 0. LTTng writes 0 or 1 to it,
	 * so lowering the upper half never undoes what a session has enabled. */
	uint16_t lttng_state, semaphore;
	uint64_t callbacks, provider;
	uint64_t signature;
	uint64_t reserved[2];
};
