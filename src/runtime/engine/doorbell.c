/* How a target calls the supervisor. A trap would kill it once the supervisor is gone. */
#include <linux/futex.h>
#include <linux/time_types.h>

#include "runtime/engine/engine.h"
#include "runtime/x86_64/syscall.h"

void engine_call_supervisor(enum engine_request request)
{
	struct engine_shared *shared = &((struct area_header *)rt_engine.area)->engine;
	struct context *context = engine_context();
	struct lane *lane = (struct lane *)context->gs_base;
	uint32_t *pending = &context->engine.request;
	const struct __kernel_timespec recheck = { .tv_nsec = 50000000 };

	tag_note_thread(context);
	walk_note_thread(context);
	interpreters_note_thread(context);
	lane->firing = FIRING_PARKED;
	__atomic_store_n(pending, request, __ATOMIC_RELEASE);
	__atomic_add_fetch(&shared->doorbell, 1, __ATOMIC_SEQ_CST);
	raw_syscall(__NR_futex, (long)&shared->doorbell, FUTEX_WAKE, 1, 0, 0, 0);
	while (__atomic_load_n(pending, __ATOMIC_ACQUIRE) == request &&
	       gate_has_owner(&shared->gate))
		raw_syscall(__NR_futex, (long)pending, FUTEX_WAIT, request, (long)&recheck, 0, 0);
}

void rt_loader_event(void)
{
	engine_call_supervisor(REQUEST_LOADER_EVENT);
}

void rt_adapter_warning(void)
{
	struct context *context = engine_context();
	context->engine.act_args[0] = context->args[0];
	engine_call_supervisor(REQUEST_WARNING);
}
