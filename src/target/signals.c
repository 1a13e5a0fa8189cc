#include "target/signals.h"

#include <string.h>

#include "runtime/blob.h"
#include "target/control.h"
#include "target/faults.h"
#include "target/herald.h"
#include "target/lanes.h"
#include "target/leave.h"
#include "target/procfs.h"
#include "target/restart.h"

enum {
	/* The C library has the two below for itself, and sends them without a value. */
	FIRST_QUEUED_SIGNAL = 34
};

/* A signal can only be given to a thread in place of another. These are ignored by default, so one
 * does no harm should the supervisor die. */
#define CARRIERS (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

_Static_assert(sizeof(siginfo_t) == sizeof((struct checkpoint){ 0 }.kept_signal), "it must fit");

static uint64_t caught_signals(const struct thread *thread)
{
	uint64_t caught;
	return procfs_status(thread->tid, "SigCgt", 16, &caught) ? caught : 0;
}

static void keep(struct thread *thread, const siginfo_t *info)
{
	thread->kept_signal = *info;
	memcpy(lane_engine(thread)->checkpoint.kept_signal, info, sizeof *info);
}

static siginfo_t take_kept(struct thread *thread)
{
	siginfo_t info = thread->kept_signal;
	keep(thread, &(siginfo_t){ 0 });
	thread_set_signal(thread, &info);
	return info;
}

/* The kernel puts a blocked signal back in one step, which no death of ours can split. But it
 * puts it at the end of its queue, and merges a timer's with the next, so those we keep. */
static void put_off(struct thread *thread, const siginfo_t *info)
{
	int signal = info->si_signo;
	if ((signal >= FIRST_QUEUED_SIGNAL || info->si_code == SI_TIMER) &&
	    !thread->kept_signal.si_signo) {
		keep(thread, info);
		signal = 0;
	} else if (SIGNAL_BIT(signal) & FAULT_SIGNALS) {
		thread_set_mask(thread, thread_get_mask(thread) | SIGNAL_BIT(signal));
	}
	thread_resume(thread, signal);
}

static bool awaits_carrier(const struct thread *thread, const struct cpu_state *cpu)
{
	return thread->kept_signal.si_signo &&
	       cpu_pc(cpu) == thread->space->guest.code_region + RUNTIME_OFFSET(rt_checkpoint_asks);
}

/* It merges with one that the program sends to the same thread, so an unused one is best. */
static int choose_carrier(const struct thread *thread)
{
	uint64_t unused = CARRIERS & ~caught_signals(thread);
	return unused ? 64 - __builtin_clzll(unused) : SIGWINCH;
}

/* Memory that was known to be readable has gone, in a race or with a file's end. */
static bool fail_load(struct thread *thread, struct cpu_state *cpu)
{
	uint64_t code = thread->space->guest.code_region;
	struct range loads = { code + RUNTIME_OFFSET(rt_load_begin),
		               code + RUNTIME_OFFSET(rt_load_end) };
	if (!range_holds(loads, cpu_pc(cpu)))
		return false;
	cpu_set_pc(cpu, code + RUNTIME_OFFSET(rt_load_failed));
	return thread_set_cpu(thread, cpu);
}

/* Returns the signal to deliver. Runtimes know their deliberate faults by the PC. */
static int explain_fault(struct thread *thread, struct cpu_state *cpu, siginfo_t *info)
{
	uint64_t actual_pc = cpu_pc(cpu);
	if (fail_load(thread, cpu))
		return 0;
	bool was_stepping = leave_cancel_step(thread, cpu);
	if (fault_show_original_pc(thread, cpu) && (uint64_t)info->si_addr == actual_pc) {
		info->si_addr = (void *)cpu_pc(cpu);
		thread_set_signal(thread, info);
	}
	/* It came first, and the instruction will fault again. */
	return was_stepping && thread->kept_signal.si_signo ? take_kept(thread).si_signo
	                                                    : info->si_signo;
}

void signal_deliver(struct thread *thread)
{
	siginfo_t info;
	struct cpu_state cpu;
	if (!thread_get_signal(thread, &info) || !thread_get_cpu(thread, &cpu))
		return;
	thread->is_stepping = thread->sampling.is_leaving = false;
	if (SIGNAL_BIT(info.si_signo) & CARRIERS && awaits_carrier(thread, &cpu)) {
		leave_skip_checkpoint(thread, &cpu);
		info = take_kept(thread);
	}
	int signal = info.si_signo;
	if (!leave_is_needed(thread->space, cpu_pc(&cpu))) {
		restart_hide_stop(thread, &cpu);
	} else if (signal_is_fault(&info)) {
		signal = explain_fault(thread, &cpu, &info);
	} else if (caught_signals(thread) & SIGNAL_BIT(signal) ||
	           herald_watches_signal(thread, signal)) {
		enum leave_outcome outcome = leave_our_code(thread, &cpu, LEAVE_ALL);
		if (outcome == LEAVE_UNDER_WAY) {
			put_off(thread, &info);
			return;
		}
		if (outcome == LEAVE_STUCK && caught_signals(thread) & SIGNAL_BIT(signal))
			fault_show_original_pc(thread, &cpu);
	}
	if (herald_watches_signal(thread, signal))
		herald_signal(thread, &cpu);
	thread_resume(thread, signal);
}

int signal_at_syscall(struct thread *thread, const struct cpu_state *cpu)
{
	if (!awaits_carrier(thread, cpu))
		return 0;
	int carrier = choose_carrier(thread);
	thread_set_mask(thread, ~(FAULT_SIGNALS | SIGNAL_BIT(carrier)));
	return carrier;
}
