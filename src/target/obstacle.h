/* What keeps a process from being traced. Each message gives the cause and the cure, and nothing
 * here touches the process. */
#pragma once

#include <sys/types.h>

#include "target/tracee.h"

/* Whether its modules can be listed. */
int obstacle_check_readable(pid_t pid, struct error *err);
/* Before attaching. */
int obstacle_check(pid_t pid, bool trusts_filters, struct error *err);
/* After ptrace has failed with `failure`. Returns -1. */
int obstacle_explain_refusal(pid_t tid, int failure, struct error *err);
/* Before the runtime is put into a space, for one of its threads. All are held. */
int obstacle_check_held(const struct thread *thread, struct error *err);

bool obstacle_is_a_dscope(pid_t pid);
/* True of a process some time before it counts as dead. */
bool obstacle_has_no_memory(pid_t pid);
