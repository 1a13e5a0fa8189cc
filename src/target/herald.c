#include "target/herald.h"

#include <sys/wait.h>

#include "abi/shared.h"
#include "target/control.h"
#include "target/errand.h"
#include "target/interpreters.h"
#include "target/lanes.h"
#include "target/stacks.h"
#include "target/tags.h"

/* Without a handler these are ignored, or only stop the process. */
#define HARMLESS_SIGNALS                                                                           \
	(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) |   \
	 SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

static bool is_watched(const struct thread *thread, enum process_event_kind kind)
{
	return thread->space->target->options.watched_events >> kind & 1 &&
	       thread->process->is_armed && !thread->process->is_unwanted;
}

static void tell(const struct thread *thread, struct process_event event)
{
	struct target *target = thread->space->target;
	if (!is_watched(thread, event.kind) || thread->lane == NO_LANE)
		return;
	bool has_other_lane = event.sample && target->options.sampling.lane != NO_LANE;
	event.lane = has_other_lane ? target->options.sampling.lane : thread->lane;
	struct lane *lane = area_lane(target->options.area, event.lane);
	uint64_t firing = shared_load(lane->firing);
	/* A signal has found it in a clause that it could not be brought out of. */
	if (firing && firing != FIRING_PARKED) {
		shared_add(lane->reentered, 1);
		return;
	}
	event.pid = thread->process->pid;
	event.tid = thread->tid;
	event.error_number = area_context(target->options.area, thread->lane)->error_number;
	event.name = thread->process->name;
	struct thread_stack stack;
	if (stacks_describe(thread, &stack))
		event.stack = &stack;
	struct thread_tags tags;
	struct interpreters interpreters;
	if (target->options.hooks.find_interpreter) {
		interpreters_list(thread->space, &interpreters);
		event.interpreters = &interpreters;
	}
	if (target->options.hooks.found_tags || event.interpreters) {
		tags_describe(thread, &tags);
		event.tags = &tags;
	}
	errand_await(target);
	target->options.hooks.event(target->options.hooks.context, &event);
	shared_store(lane->firing, firing);
}

void herald_clone(const struct thread *parent, pid_t child, bool is_thread)
{
	pid_t owner = is_thread ? parent->process->pid : child;
	tell(parent, (struct process_event){ EVENT_LWP_CREATE, .args = { child, owner } });
	if (!is_thread)
		tell(parent, (struct process_event){ EVENT_CREATE, .args = { child } });
}

void herald_start(struct thread *thread)
{
	if (!thread->is_unheralded)
		return;
	thread->is_unheralded = false;
	if (thread->state >= THREAD_EXITING && thread->space->target->options.watched_events)
		lane_lend(thread);
	if (thread->tid == thread->process->pid)
		tell(thread, (struct process_event){ .kind = EVENT_START });
	tell(thread, (struct process_event){ .kind = EVENT_LWP_START });
}

static int exit_reason(int status)
{
	if (WIFEXITED(status))
		return CLD_EXITED;
	return WCOREDUMP(status) ? CLD_DUMPED : CLD_KILLED;
}

void herald_exit(const struct thread *thread, int status)
{
	tell(thread, (struct process_event){ .kind = EVENT_LWP_EXIT });
	if (thread->process->live_threads == 0)
		tell(thread, (struct process_event){ EVENT_EXIT, .args = { exit_reason(status) } });
}

void herald_exec(const struct thread *thread, uint64_t path)
{
	tell(thread, (struct process_event){ EVENT_EXEC, .args = { (int64_t)path } });
}

void herald_exec_failure(const struct thread *thread, int error_number)
{
	tell(thread, (struct process_event){ EVENT_EXEC_FAILURE, .args = { error_number } });
}

void herald_exec_success(const struct thread *thread)
{
	tell(thread, (struct process_event){ .kind = EVENT_EXEC_SUCCESS });
}

static bool is_in_set(const struct thread *thread, const char *set, int signal)
{
	uint64_t signals;
	return procfs_status(thread->tid, set, 16, &signals) && signals & SIGNAL_BIT(signal);
}

bool herald_watches_signal(const struct thread *thread, int signal)
{
	if (!is_watched(thread, EVENT_SIGNAL_HANDLE) || !signal)
		return false;
	return SIGNAL_BIT(signal) & HARMLESS_SIGNALS ? is_in_set(thread, "SigCgt", signal)
	                                             : !is_in_set(thread, "SigIgn", signal);
}

/* Only the thread itself could ask which handler it has. So it is stopped again once the kernel
 * has built the signal's frame, before the handler's first instruction. */
void herald_signal(struct thread *thread, const struct cpu_state *cpu)
{
	siginfo_t info;
	if (!thread_get_signal(thread, &info))
		return;
	if (!is_in_set(thread, "SigCgt", info.si_signo)) {
		tell(thread,
		     (struct process_event){ EVENT_SIGNAL_HANDLE, .args = { info.si_signo } });
		return;
	}
	thread->delivery = (struct delivery){ info, cpu_sp(cpu) };
	thread_interrupt(thread);
}

void herald_note_trap(struct thread *thread, const struct cpu_state *cpu)
{
	struct delivery delivery = thread->delivery;
	uint8_t frame[SIGNAL_FRAME_SIZE];
	thread->delivery.info.si_signo = 0;
	/* The stack may have had no room for a frame. */
	if (!delivery.info.si_signo || cpu_sp(cpu) == delivery.interrupted_sp ||
	    !space_read(thread->space, cpu_sp(cpu), frame, sizeof frame) ||
	    !cpu_is_signal_frame(frame, cpu_sp(cpu)))
		return;
	/* Every frame has this slot, but the kernel fills it only under SA_SIGINFO. */
	uint64_t slot = cpu_sp(cpu) + SIGNAL_FRAME_INFO;
	if (!space_write(thread->space, slot, &delivery.info, sizeof delivery.info))
		slot = 0;
	tell(thread, (struct process_event){ EVENT_SIGNAL_HANDLE,
	                                     .args = { delivery.info.si_signo, (int64_t)slot,
	                                               (int64_t)cpu_pc(cpu) } });
}

void herald_sample(struct thread *thread, const struct cpu_state *cpu, const struct sample *sample)
{
	thread->shown_cpu = cpu;
	tell(thread, (struct process_event){ EVENT_SAMPLE, .args = { 0, (int64_t)cpu_pc(cpu) },
	                                     .sample = sample });
	thread->shown_cpu = NULL;
}
