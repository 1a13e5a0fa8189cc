/* What changes the traced process. The tracer runs a script that calls these only under -w. */
#include <asm/signal.h>

#include "runtime/guest.h"
#include "runtime/x86_64/syscall.h"

/* Given a thread's id, the kernel signals the whole process, and prefers that thread. A target asks
 * for the id, since it may have another in its own namespace. */
static long own_thread(void)
{
	return raw_syscall(__NR_gettid, 0, 0, 0, 0, 0, 0);
}

void rt_raise(uint64_t number)
{
	struct context *context = current_context();
	/* The thread stops in this firing, whose time would hold back all other records. */
	if (number == SIGSTOP)
		shared_store(lane_of(context)->firing, FIRING_STARTED);
	long receiver = context->runtime.in_tracer ? context->pid : own_thread();
	if (receiver > 0)
		raw_syscall(__NR_kill, receiver, (long)number, 0, 0, 0, 0);
}

/* Through the kernel, which checks the pages' protection, and raises no signal. */
static bool target_write(struct context *context, const void *from, uint64_t address, uint64_t size)
{
	long pid = context->runtime.in_tracer ? context->runtime.remote_pid : own_thread();
	struct kernel_iovec local = { (uint64_t)from, size }, remote = { address, size };
	long written =
		raw_syscall(__NR_process_vm_writev, pid, (long)&local, 1, (long)&remote, 1, 0);
	return written == (long)size || raise_fault(context, FAULT_BAD_ADDRESS, address);
}

uint64_t rt_copyout(uint64_t pointer, uint64_t address, uint64_t size)
{
	struct context *context = current_context();
	struct span from = follow(context, pointer, size);
	return from.start && target_write(context, from.start, address, size);
}

uint64_t rt_copyoutstr(const struct string *string, uint64_t address, uint64_t limit)
{
	return target_write(current_context(), string->text, address,
	                    smaller(string->length + 1, limit));
}
