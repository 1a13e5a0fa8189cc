/* Tells the front end of a process image, so that it can find the image's perf map. */
#pragma once

#include "names/depot.h"

struct birth {
	uint64_t number, parent; /* as in struct depot_process */
	pid_t tid;               /* any live thread */
	bool has_not_run;        /* it is fresh from fork or exec */
};

void birth_announce(struct depot *depot, const struct birth *birth);
