/* What keeps a process from being traced. Each message gives the cause and the cure, and nothing
 * here touches the process. */
#pragma once

#include <sys/types.h>

#include "target/tracee.h"

/* Before attaching. */
int obstacle_check(pid_t pid, struct error *err);
/* After ptrace has failed with `failure`. Returns -1. */
int obstacle_explain_refusal(pid_t tid, int failure, struct error *err);

/* Before a thread calls seccomp() or prctl(PR_SET_SECCOMP): whether it can still be traced
 * afterwards. `program_address` is that of the struct sock_fprog. */
bool obstacle_allows_filter(const struct thread *thread, unsigned mode, uint64_t program_address,
                            struct error *err);
