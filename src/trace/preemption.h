/* Go preempts a goroutine at any instruction, and keeps the PC on the goroutine's stack. One that
 * was preempted before we patched may resume under a jump. Its PC cannot be moved beforehand, since
 * the garbage collector must know it; so it is moved as the goroutine resumes. */
#pragma once

#include "target/target.h"

struct preemption_hook {
	VEC(size_t) table_references; /* in the stubs */
};

/* The exits at which the hook must fire, last of all. None if the module needs no hook. */
const struct patch_exit *preemption_exits(const struct module *module, size_t *count);
void preemption_write_stub(struct preemption_hook *hook, const struct guest_addresses *guest,
                           struct buffer *pool);
/* Once the plan is made: appends what the stubs need to its pool, and ends the hook's life. */
void preemption_finish(struct preemption_hook *hook, const struct module *module,
                       struct arming *arming);
