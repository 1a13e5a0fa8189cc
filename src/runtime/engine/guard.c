/* Picks out the system calls that the supervisor must see beforehand. */
#include <asm/prctl.h>
#include <linux/fcntl.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>

#include "runtime/engine/engine.h"
#include "runtime/x86_64/syscall.h"

/* Older headers lack these. */
enum {
	SET_CALL_DISPATCH = 59,
	ENABLE_SHADOW_STACK = 0x5001
};

static void announce(enum guarded_act act, uint64_t first, uint64_t second)
{
	struct engine_thread *thread = &engine_context()->engine;
	thread->act = act;
	thread->act_args[0] = first;
	thread->act_args[1] = second;
	engine_call_supervisor(REQUEST_GUARD);
}

static void guard_prctl(int operation, const int64_t *args)
{
	if (operation == PR_SET_SECCOMP && args[1] == SECCOMP_MODE_STRICT)
		announce(ACT_ENTER_STRICT_MODE, 0, 0);
	if (operation == PR_SET_SECCOMP && args[1] == SECCOMP_MODE_FILTER)
		announce(ACT_INSTALL_FILTER, args[2], 0);
	if (operation == SET_CALL_DISPATCH && args[1])
		announce(ACT_DISPATCH_CALLS, 0, 0);
	if (operation == PR_SET_TSC && (int)args[1] == PR_TSC_SIGSEGV)
		announce(ACT_FORBID_CLOCK, 0, 0);
	if (operation == PR_SET_DUMPABLE && !args[1])
		announce(ACT_CLOSE_MEMORY, 0, 0);
}

void engine_guard(uint32_t number, const int64_t *args)
{
	int operation = (int)args[0];
	if (number == __NR_prctl)
		guard_prctl(operation, args);
	/* With flags it fails, and only tells libseccomp that the call exists. */
	if (number == __NR_seccomp && operation == SECCOMP_SET_MODE_STRICT && !(int)args[1])
		announce(ACT_ENTER_STRICT_MODE, 0, 0);
	if (number == __NR_seccomp && operation == SECCOMP_SET_MODE_FILTER)
		announce(ACT_INSTALL_FILTER, args[2], 0);
	if (number == __NR_arch_prctl && operation == ARCH_SET_GS)
		announce(ACT_TAKE_LANE_BASE, 0, 0);
	if (number == __NR_arch_prctl && operation == ENABLE_SHADOW_STACK)
		announce(ACT_ENABLE_SHADOW_STACK, 0, 0);
	if (number == __NR_mlockall)
		announce(ACT_LOCK_MEMORY, 0, 0);
	if (number == __NR_execve)
		announce(ACT_EXEC, AT_FDCWD, args[0]);
	if (number == __NR_execveat)
		announce(ACT_EXEC, args[0], args[1]);
}
