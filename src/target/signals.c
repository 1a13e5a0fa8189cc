#include "target/signals.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/blob.h"
#include "target/control.h"
#include "target/leave.h"
#include "target/pool.h"
#include "target/procfs.h"
#include "target/restart.h"

enum {
	FIRST_QUEUED_SIGNAL = 32,
	HANDLER_STACK_MAX = 1 << 20
};

static bool has_handler(const struct thread *thread, int signal)
{
	uint64_t caught;
	return procfs_status(thread->tid, "SigCgt", 16, &caught) && caught & SIGNAL_BIT(signal);
}

/* The kernel puts a blocked signal back at the end of its queue. One that carries a value goes to
 * the thread's own queue instead, which comes first, so that it stays ahead of later ones. */
static void put_off(struct thread *thread, siginfo_t *info)
{
	int signal = info->si_signo;
	if (SIGNAL_BIT(signal) & FAULT_SIGNALS)
		thread_set_mask(thread, thread_get_mask(thread) | SIGNAL_BIT(signal));
	if (signal >= FIRST_QUEUED_SIGNAL && info->si_code == SI_QUEUE &&
	    syscall(SYS_rt_tgsigqueueinfo, thread->process->pid, thread->tid, signal, info) == 0)
		signal = 0;
	thread_resume(thread, signal);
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

/* Runtimes know their deliberate faults by the PC. That address may lie under a jump, though, so
 * the thread is watched until its handler is over. */
static void show_original_pc(struct thread *thread, struct cpu_state *cpu, siginfo_t *info)
{
	uint64_t actual_pc = cpu_pc(cpu);
	leave_cancel_step(thread, cpu);
	struct shown_fault fault = { .shown_pc = cpu_pc(cpu), .pool_pc = cpu_pc(cpu) };
	if (!pool_to_original(thread->space, &fault.shown_pc))
		return;
	if ((uint64_t)info->si_addr == actual_pc) {
		info->si_addr = (void *)fault.shown_pc;
		thread_set_signal(thread, info);
	}
	cpu_set_pc(cpu, fault.shown_pc);
	thread_set_cpu(thread, cpu);
	vec_push(&thread->faults, fault);
	thread_interrupt(thread);
}

void signal_deliver(struct thread *thread)
{
	siginfo_t info;
	struct cpu_state cpu;
	if (!thread_get_signal(thread, &info) || !thread_get_cpu(thread, &cpu))
		return;
	int signal = info.si_signo;
	if (!leave_is_needed(thread->space, cpu_pc(&cpu))) {
		restart_hide_stop(thread, &cpu);
	} else if (signal_is_fault(&info)) {
		if (fail_load(thread, &cpu))
			signal = 0;
		else
			show_original_pc(thread, &cpu, &info);
	} else if (has_handler(thread, signal)) {
		if (leave_our_code(thread, &cpu) == LEAVE_UNDER_WAY) {
			put_off(thread, &info);
			return;
		}
		thread->is_stepping = false;
	}
	thread_resume(thread, signal);
}

void signal_note_trap(struct thread *thread, const struct cpu_state *cpu)
{
	vec_for_each(fault, &thread->faults)
		if (!fault->frame)
			fault->frame = cpu_sp(cpu);
}

void signal_note_syscall(struct thread *thread, const struct cpu_state *cpu)
{
	while (thread->faults.count && !leave_is_needed(thread->space, cpu_pc(cpu))) {
		const struct shown_fault *fault = &thread->faults.items[thread->faults.count - 1];
		uint64_t pc, slot = fault->frame + SIGNAL_FRAME_PC;
		uint64_t depth = fault->frame + SIGNAL_FRAME_CONTEXT - cpu_sp(cpu);
		bool is_unchanged =
			space_read(thread->space, slot, &pc, sizeof pc) && pc == fault->shown_pc;
		bool is_returning = depth == 0 && cpu_syscall_number(cpu) == SYS_rt_sigreturn;
		if (is_unchanged && is_returning)
			space_write(thread->space, slot, &fault->pool_pc, sizeof fault->pool_pc);
		else if (is_unchanged && depth < HANDLER_STACK_MAX)
			return;
		thread->faults.count--;
	}
}
