/* What keeps a process from being traced. Each message gives the cause and the cure, and nothing
 * here touches the process. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Before attaching. */
int obstacle_check(pid_t pid, struct error *err);
/* After ptrace has failed with `failure`. Returns -1. */
int obstacle_explain_refusal(pid_t tid, int failure, struct error *err);
