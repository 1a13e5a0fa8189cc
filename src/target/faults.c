#include "target/faults.h"

#include <string.h>
#include <sys/syscall.h>

#include "target/control.h"
#include "target/leave.h"
#include "target/pool.h"

enum {
	HANDLER_STACK_MAX = 1 << 20
};

bool fault_show_original_pc(struct thread *thread, struct cpu_state *cpu)
{
	struct shown_fault fault = { .shown_pc = cpu_pc(cpu), .pool_pc = cpu_pc(cpu) };
	if (!pool_to_original(thread->space, &fault.shown_pc))
		return false;
	cpu_set_pc(cpu, fault.shown_pc);
	thread_set_cpu(thread, cpu);
	vec_push(&thread->faults, fault);
	thread_interrupt(thread);
	return true;
}

/* A handler that never returned may have left its entry for the same frame. */
void fault_note_trap(struct thread *thread, const struct cpu_state *cpu)
{
	if (!thread->faults.count || thread->faults.items[thread->faults.count - 1].frame)
		return;
	struct shown_fault fault = thread->faults.items[--thread->faults.count];
	fault.frame = cpu_sp(cpu);
	for (size_t i = thread->faults.count; i-- > 0;)
		if (thread->faults.items[i].frame == fault.frame)
			vec_swap_remove(&thread->faults, i);
	vec_push(&thread->faults, fault);
}

/* A handler may skip the instruction, and the next one may have moved too. */
static void redirect_return(const struct space *space, const struct shown_fault *fault, uint64_t pc)
{
	const struct mapped_module *mapped = pool_owner(space, fault->pool_pc);
	size_t offset;
	if (!mapped)
		return;
	if (pc == fault->shown_pc)
		pc = fault->pool_pc;
	else if (patch_plan_to_pool(mapped->pool->arming.plan, pc - mapped->module.bias, &offset))
		pc = mapped->pool->code + offset;
	space_write(space, fault->frame + SIGNAL_FRAME_PC, &pc, sizeof pc);
}

/* Returns whether the handler may still be running. */
static bool watch_handler(const struct space *space, const struct shown_fault *fault,
                          const struct cpu_state *cpu)
{
	uint8_t frame[SIGNAL_FRAME_SIZE];
	uint64_t pc, depth = fault->frame + SIGNAL_FRAME_CONTEXT - cpu_sp(cpu);
	if (depth >= HANDLER_STACK_MAX || !space_read(space, fault->frame, frame, sizeof frame) ||
	    !cpu_is_signal_frame(frame, fault->frame))
		return false;
	if (depth || cpu_syscall_number(cpu) != SYS_rt_sigreturn)
		return true;
	memcpy(&pc, frame + SIGNAL_FRAME_PC, sizeof pc);
	redirect_return(space, fault, pc);
	return false;
}

void fault_note_syscall(struct thread *thread, const struct cpu_state *cpu)
{
	if (!thread->faults.count || leave_is_needed(thread->space, cpu_pc(cpu)))
		return;
	for (size_t i = thread->faults.count; i-- > 0;)
		if (!watch_handler(thread->space, &thread->faults.items[i], cpu))
			vec_swap_remove(&thread->faults, i);
}
