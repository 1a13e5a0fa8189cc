/* The second process, which owns ptrace. It has a process group of its own and writes no output,
 * so that neither Ctrl-Z nor a stalled reader can keep a target waiting for it. */
#pragma once

#include "trace/session.h"

enum order {
	ORDER_START = 's',
	ORDER_KILL = 'k',   /* kill the commands, detach from the rest, and exit */
	ORDER_DETACH = 'd', /* as when the front end dies */
};

struct supervisor {
	pid_t pid; /* 0 before it starts, and once it has been reaped */
	int orders;
};

int supervisor_start(struct supervisor *supervisor, struct session *session, struct error *err);
void supervisor_order(const struct supervisor *supervisor, enum order order);
/* Whether it has exited. */
bool supervisor_reap(struct supervisor *supervisor, bool waits);
