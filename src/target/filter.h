/* Keeps seccomp filters from harming a process for a call that is ours. A filter is known if we saw
 * it installed, if dscope runs under it too, or if dscope has the right to read it. Any other may
 * kill, and no call could find that out safely. */
#pragma once

#include "target/tracee.h"

/* The process is not touched. */
int filter_check(pid_t pid, bool trusts, struct error *err);
/* Whether it has a filter that passes filter_check only because it can be read after a stop. */
bool filter_is_yet_to_be_read(pid_t pid);

/* Before the runtime is put into a space, whose threads are held. */
int filter_admit(struct space *space, struct error *err);
/* Whether the thread's process can make the calls for `purposes`, as far as is known. */
int filter_permits(const struct thread *thread, unsigned purposes, struct error *err);
/* The last word before an injection: a filter may have come where no hook saw it. If that one is
 * not known to be harmless, the process is let go. */
bool filter_lets_inject(struct thread *thread);

/* The thread is about to install the struct sock_fprog at `address`. Fails if it cannot be traced
 * after that. */
int filter_foresee(struct thread *thread, uint64_t address, struct error *err);
