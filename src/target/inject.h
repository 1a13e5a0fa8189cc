/* Makes a thread that is at a STOP_TRAP run something for us. Afterwards it is at such a stop
 * again, with its registers and signal mask as they were. Results are those of a system call: a
 * failure is a negated errno, ESRCH if the thread has died. */
#pragma once

#include "target/tracee.h"
#include "x86_64/engine/injection.h"

/* Gets a look at the thread before and after each system call that it makes for us. */
typedef void injection_watcher(struct thread *thread, const struct cpu_state *cpu);

int64_t inject(struct thread *thread, const struct injection *injection, injection_watcher *watch);

#define inject_syscall(thread, call, ...)                                                          \
	inject(thread, &(struct injection){ .number = (call), .args = { __VA_ARGS__ } }, NULL)

/* Calls a function of the runtime, given by its offset. */
int64_t inject_call(struct thread *thread, uint32_t function, uint64_t a, uint64_t b, uint64_t c);
int64_t inject_watched_call(struct thread *thread, uint32_t function, uint64_t a,
                            injection_watcher *watch);

/* Whether `pc` may be in injected code that a dead supervisor left a thread in. */
bool inject_left_code_at(const struct space *space, uint64_t pc);
