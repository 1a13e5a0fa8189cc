#include "target/events.h"

#include <sched.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "target/control.h"
#include "target/deadline.h"
#include "target/errand.h"
#include "target/faults.h"
#include "target/herald.h"
#include "target/lanes.h"
#include "target/leave.h"
#include "target/procfs.h"
#include "target/restart.h"
#include "target/sampler.h"
#include "target/signals.h"
#include "target/stacks.h"
#include "target/transfer.h"

static void leave_trap(struct thread *thread)
{
	transfer_finish(thread);
	thread_leave_trap(thread);
}

static void on_trap(struct thread *thread, int signal)
{
	struct space *space = thread->space;
	struct cpu_state cpu;
	thread->is_group_stopped = signal != SIGTRAP;
	thread->is_stepping = false;
	if (thread->is_newborn && space->guest.area && !space->wants_release)
		lane_assign(thread);
	if (!thread_get_cpu(thread, &cpu))
		return;
	herald_start(thread);
	herald_note_trap(thread, &cpu);
	restart_hide_trap(thread, &cpu);
	if (cpu_will_restart(&cpu) && cpu_syscall_number(&cpu) != SYS_restart_syscall)
		thread->blocked_call = cpu_syscall_number(&cpu);
	fault_note_trap(thread, &cpu);
	sampler_note_trap(thread, &cpu);
	/* A fault goes first: it must not find the thread moved, or in injected code. */
	if ((space->holds && thread_has_pending_fault(thread)) ||
	    (space->holds_outside && leave_is_needed(space, cpu_pc(&cpu)) &&
	     leave_our_code(thread, &cpu, LEAVE_ALL) == LEAVE_UNDER_WAY)) {
		thread->is_stepping = true;
		thread_resume(thread, 0);
	} else if (thread_must_stop(thread)) {
		thread->state = THREAD_HELD;
	} else {
		leave_trap(thread);
	}
}

static void on_syscall(struct thread *thread)
{
	struct cpu_state cpu;
	if (!thread_get_cpu(thread, &cpu))
		return;
	fault_note_syscall(thread, &cpu);
	deadline_note_syscall(thread, &cpu);
	if (leave_is_at_checkpoint(thread->space, cpu_pc(&cpu)))
		thread->is_stepping = thread->sampling.is_leaving = false;
	thread_resume(thread, signal_at_syscall(thread, &cpu));
}

/* Either thread of a clone will do: the child has its parent's registers. */
static uint64_t clone_flags(const struct thread *thread, const struct cpu_state *cpu)
{
	uint64_t flags = 0;
	if (cpu_syscall_number(cpu) == SYS_vfork)
		flags = CLONE_VM;
	else if (cpu_syscall_number(cpu) == SYS_clone)
		flags = cpu_syscall_arg(cpu, 0);
	else if (cpu_syscall_number(cpu) == SYS_clone3)
		space_read(thread->space, cpu_syscall_arg(cpu, 0), &flags, sizeof flags);
	return flags;
}

static bool take_from(pid_list *list, pid_t tid)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->items[i] == tid) {
			vec_swap_remove(list, i);
			return true;
		}
	}
	return false;
}

static void adopt(struct thread *parent, pid_t tid, uint64_t flags)
{
	struct target *target = parent->space->target;
	struct process *process = parent->process;
	struct space *space = parent->space;
	if (!(flags & CLONE_THREAD)) {
		process = process_create(target, tid);
		process->is_descendant = true;
		process->is_armed = parent->process->is_armed;
		process->waits = parent->process->waits;
		process->filters = parent->process->filters;
		process->is_unwanted = !target->options.follows;
	}
	if (!(flags & CLONE_VM)) {
		space = space_fork(space, tid, parent->chunks_known);
		space->wants_release = process->is_unwanted || space->lacks_descriptor;
		/* Why a process cannot be traced is told when it is to be equipped. */
		space->is_new =
			(!space->guest.area || space->lacks_descriptor) && !process->is_unwanted;
		space->holds = space->is_new || space->wants_release;
	}
	struct thread *child = thread_create(process, space, tid);
	if (space != parent->space)
		stacks_inherit(space, parent->space);
	child->is_newborn = child->is_unheralded = true;
	child->is_vfork_child = parent->state == THREAD_VFORKING && flags & CLONE_VM;
	if (!(flags & CLONE_VM))
		vec_for_each(fault, &parent->faults)
			vec_push(&child->faults, *fault);

	if (take_from(&target->strays, tid)) {
		/* Anew, to learn whether its group has stopped. */
		thread_interrupt(child);
		thread_resume(child, 0);
	}
}

static void on_clone(struct thread *parent, enum thread_state next_state)
{
	struct cpu_state cpu;
	pid_t tid = (pid_t)thread_event_message(parent);
	parent->state = next_state;
	if (thread_get_cpu(parent, &cpu) && tid > 0) {
		uint64_t flags = clone_flags(parent, &cpu);
		herald_clone(parent, tid, flags & CLONE_THREAD);
		if (!procfs_is_dead(tid) && !thread_find(parent->space->target, tid))
			adopt(parent, tid, flags);
	}
	thread_resume(parent, 0);
}

/* Lanes are reused, and during an attach nobody has one, so a lane alone names no parent. */
static bool may_yet_be_claimed(const struct target *target, pid_t child, uint64_t lane_base)
{
	struct process_facts facts;
	if (!procfs_facts(child, &facts))
		return false;
	map_for_each(entry, &target->threads) {
		const struct thread *thread = entry->value;
		if (thread->state == THREAD_RUNNING && thread->lane_base == lane_base &&
		    thread->process->pid == facts.parent)
			return true;
	}
	return false;
}

/* A thread that is killed in fork never tells of its child, which still has its lane. */
static void adopt_orphans(struct thread *parent)
{
	struct target *target = parent->space->target;
	for (size_t i = target->strays.count; i-- > 0;) {
		const struct thread stray = { .tid = target->strays.items[i],
			                      .space = parent->space };
		struct cpu_state cpu;
		uint64_t group;
		if (thread_get_cpu(&stray, &cpu) && cpu_lane_base(&cpu) == parent->lane_base &&
		    procfs_status(stray.tid, "Tgid", 10, &group) && group == (uint64_t)stray.tid &&
		    !may_yet_be_claimed(target, stray.tid, parent->lane_base))
			adopt(parent, stray.tid, clone_flags(&stray, &cpu) & CLONE_VM);
	}
}

static void begin_exit(struct thread *thread, int status)
{
	struct process *process = thread->process;
	const struct target_hooks *hooks = &thread->space->target->options.hooks;
	if (thread->state >= THREAD_EXITING)
		return;
	sampler_note_end(thread);
	thread->state = THREAD_EXITING;
	lane_close(thread);
	if (--process->live_threads == 0) {
		errand_await(thread->space->target);
		hooks->ending(hooks->context, &(struct process_end){ process->pid, process->name,
		                                                     process->is_named, status });
	}
	herald_start(thread);
	herald_exit(thread, status);
	lane_release(thread);
}

static void on_death(struct thread *thread, int status)
{
	begin_exit(thread, status);
	adopt_orphans(thread);

	thread_forget(thread);
}

/* The thread that calls exec takes the leader's id, and the leader vanishes unreported. */
static void on_exec(struct thread *thread)
{
	struct target *target = thread->space->target;
	struct process *process = thread->process;
	struct thread *leader = thread_find(target, process->pid);
	if (leader && leader != thread) {
		begin_exit(leader, 0);
		thread_forget(leader);
	}
	thread_rename(thread, process->pid);
	sampler_note_exec(thread);
	struct space *space = space_create(target, process->pid);
	space->wants_release = process->is_unwanted;
	space->is_new = !space->wants_release;
	space->has_execed = true;
	space->holds = 1;
	thread_move(thread, space);
	thread->faults.count = 0;
	thread->is_vfork_child = false;
	process->is_descendant = false;
	procfs_name(process->pid, process->name, sizeof process->name);
	herald_exec_success(thread);
	thread_resume(thread, 0);
}

static void on_stray(struct target *target, const struct stop *stop)
{
	take_from(&target->strays, stop->tid);
	if (!take_from(&target->abandoned, stop->tid) && stop->kind == STOP_TRAP)
		vec_push(&target->strays, stop->tid);
	else if (stop->kind != STOP_DEATH)
		stop_let_go(stop);
}

static void dispatch(struct thread *thread, const struct stop *stop)
{
	switch (stop->kind) {
	case STOP_DEATH:
		on_death(thread, stop->status);
		break;
	case STOP_SIGNAL:
		signal_deliver(thread);
		break;
	case STOP_TRAP:
		on_trap(thread, stop->signal);
		break;
	case STOP_SYSCALL:
		on_syscall(thread);
		break;
	case STOP_CLONE:
		on_clone(thread, THREAD_RUNNING);
		break;
	case STOP_VFORK:
		on_clone(thread, THREAD_VFORKING);
		break;
	case STOP_VFORK_DONE:
		thread->state = THREAD_RUNNING;
		/* The runtime came while it was away, and it needs a lane before it runs. */
		if (thread->is_newborn)
			thread_interrupt(thread);
		thread_resume(thread, 0);
		break;
	case STOP_EXEC:
		on_exec(thread);
		break;
	case STOP_EXIT:
		begin_exit(thread, (int)thread_event_message(thread));
		thread_resume(thread, 0);
		break;
	}
}

bool events_handle_one(struct target *target)
{
	struct stop stop;
	if (!stop_peek(0, &stop))
		return false;
	if (stop.kind != STOP_SIGNAL && !stop_take(&stop))
		return true;
	pid_t known_as = stop.kind == STOP_EXEC
	                         ? (pid_t)thread_event_message(&(struct thread){ .tid = stop.tid })
	                         : stop.tid;
	struct thread *thread = thread_find(target, known_as);
	/* One that was seized in the middle of its exec is known by its new id. */
	if (!thread)
		thread = thread_find(target, stop.tid);
	if (thread)
		dispatch(thread, &stop);
	else
		on_stray(target, &stop);
	return true;
}

static bool has_running_thread(const struct space *space)
{
	vec_for_each(thread, &space->threads)
		if ((*thread)->state == THREAD_RUNNING)
			return true;
	return false;
}

bool space_await_hold(struct space *space, int milliseconds)
{
	int64_t deadline = clock_monotonic_ns() + milliseconds * NS_PER_MS;
	while (has_running_thread(space)) {
		if (milliseconds >= 0 && clock_monotonic_ns() > deadline)
			return false;
		if (!events_handle_one(space->target))
			stop_sleep(100);
	}
	return true;
}

bool space_hold(struct space *space)
{
	/* Until the first scan, and once the gate is closed, no hook sees a wait begin. */
	bool has_hooks = space->modules.count &&
	                 gate_is_open(&area_header(space->target->options.area)->engine.gate);
	bool is_first = space->holds++ == 0;
	vec_for_each(thread, &space->threads) {
		if (!is_first || (*thread)->state != THREAD_RUNNING)
			continue;
		if (!has_hooks)
			deadline_note_sleep(*thread);
		thread_interrupt(*thread);
	}
	space_await_hold(space, -1);
	return space_held_thread(space);
}

void space_release(struct space *space)
{
	if (--space->holds)
		return;
	vec_for_each(thread, &space->threads)
		if ((*thread)->state == THREAD_HELD)
			leave_trap(*thread);
}
