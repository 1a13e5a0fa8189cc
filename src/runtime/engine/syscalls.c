/* Fires the syscall provider's probes, and the engine's hooks. The call's number is looked up
 * here rather than when patching, since one instruction may make any call. */
#include <linux/mman.h>
#include <stdbool.h>

#include "abi/runtime.h"
#include "runtime/engine/engine.h"
#include "runtime/x86_64/syscall.h"

enum {
	ERRNO_MAX = 4095,
	ADVICE_POISON = 100
};

static const struct syscall_action *action_for(uint32_t number)
{
	return &rt_engine.syscalls[number < SYSCALL_ACTIONS ? number : SYSCALL_ACTIONS - 1];
}

static void fire(struct context *context, uint32_t probe, uint32_t function)
{
	if (context->engine.is_muted)
		return;
	context->probe = probe;
	((void (*)(void))(rt_engine.code_region + function))();
}

static bool may_hide_memory(uint32_t number, const int64_t *args)
{
	switch (number) {
	case __NR_mmap:
		return args[3] & MAP_FIXED;
	case __NR_mprotect:
		return !(args[2] & PROT_READ);
	case __NR_madvise: /* poisoning and guard pages are the highest advice numbers */
		return (int)args[2] >= ADVICE_POISON;
	default:
		return true;
	}
}

/* Both before and after the call: in between, another thread may learn it again. */
static void forget(const struct syscall_action *action, uint32_t number, const int64_t *args)
{
	if (action->hooks & HOOK_FORGET_MEMORY && may_hide_memory(number, args))
		rt_memory_forget();
	if (action->hooks & HOOK_FORGET_PATHS)
		facts_note_file_call(number, args);
}

void rt_syscall_entered(const struct syscall_frame *frame)
{
	struct context *context = engine_context();
	uint32_t number = (uint32_t)frame->number_or_result;
	const struct syscall_action *action = action_for(number);

	if (syscall_action_has_return(action))
		engine_open_syscall(&context->engine, syscall_frame_site(frame), number);
	if (action->entry_function) {
		for (int i = 0; i < 6; i++)
			context->args[i] = frame->args[i];
		for (int i = 6; i < PROBE_ARGS_MAX; i++)
			context->args[i] = 0;
		fire(context, action->entry_probe, action->entry_function);
	}
	forget(action, number, frame->args);
	if (action->hooks & HOOK_NOTE_WAIT) {
		context->engine.wait_began = rt_timestamp();
		context->engine.wait_site = syscall_frame_site(frame);
	}
	if (action->hooks & HOOK_GUARD)
		engine_guard(number, frame->args);
}

/* Fails where a branch, rather than the call, led to the instruction after it. */
static bool close_syscall(struct engine_thread *thread, uint32_t site, uint32_t *number)
{
	for (uint32_t depth = 1; depth <= OPEN_SYSCALLS_MAX; depth++) {
		struct open_syscall *open =
			&thread->open[(thread->open_count - depth) % OPEN_SYSCALLS_MAX];
		if (open->site == site) {
			open->site = 0;
			*number = open->number;
			thread->open_count -= depth;
			return true;
		}
	}
	return false;
}

static void tell_failed_exec(struct context *context)
{
	context->engine.act_args[0] = context->error_number;
	engine_call_supervisor(REQUEST_EXEC_FAILED);
	/* The call's own return probe is still to fire. */
	((volatile struct lane *)context->gs_base)->firing = FIRING_STARTED;
}

void rt_syscall_returned(const struct syscall_frame *frame)
{
	struct context *context = engine_context();
	uint32_t number;
	if (!close_syscall(&context->engine, syscall_frame_site(frame), &number))
		return;
	const struct syscall_action *action = action_for(number);
	int64_t result = frame->number_or_result;
	bool failed = result < 0 && result >= -ERRNO_MAX;

	forget(action, number, frame->args);
	if (action->hooks & HOOK_FORGET_FACTS)
		context->facts.known = 0;
	context->error_number = failed ? (int32_t)-result : 0;
	if (action->hooks & HOOK_TELL_FAILED_EXEC)
		tell_failed_exec(context);
	if (action->return_function) {
		context->args[0] = context->args[1] = failed ? -1 : result;
		for (int i = 2; i < PROBE_ARGS_MAX; i++)
			context->args[i] = 0;
		fire(context, action->return_probe, action->return_function);
	}
	if (action->hooks & HOOK_WATCH_CODE && !failed && frame->args[2] & PROT_EXEC &&
	    !(frame->args[3] & MAP_ANONYMOUS))
		engine_call_supervisor(REQUEST_CODE_MAPPED);
}
