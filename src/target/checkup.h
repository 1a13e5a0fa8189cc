/* The checks of `dscope doctor`. They are those of a real run, and touch only a child of ours. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Whether a child can be traced, and its code changed. */
int checkup_commands(struct error *err);
/* Whether the system lets us attach to the user's running processes at all. */
int checkup_attaching(struct error *err);
/* `*remark` is NULL, or tells what can be known only by attaching. */
int checkup_process(pid_t pid, const char **remark, struct error *err);
