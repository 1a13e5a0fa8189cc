#include "target/leave.h"

#include "runtime/blob.h"
#include "target/control.h"
#include "target/guest.h"
#include "target/lanes.h"
#include "target/pool.h"
#include "x86_64/engine/step.h"

enum {
	BRANCHES_MAX = 64, /* far more than any trampoline has */
	LAPS_MAX = 3       /* a tail call or two may lead backwards without being a loop */
};

bool leave_is_needed(const struct space *space, uint64_t pc)
{
	return range_holds(space->region, pc) || pool_owner(space, pc) || pool_skip_hop(space, &pc);
}

static uint64_t runtime_address(const struct space *space, uint32_t offset)
{
	return space->guest.code_region + offset;
}

bool leave_is_at_checkpoint(const struct space *space, uint64_t pc)
{
	return pc >= runtime_address(space, RUNTIME_OFFSET(rt_checkpoint_passed)) &&
	       pc < runtime_address(space, RUNTIME_OFFSET(rt_checkpoint_end));
}

static uint64_t step_buffer(const struct thread *thread, uint64_t pc)
{
	const struct mapped_module *mapped = pool_owner(thread->space, pc);
	uint64_t buffers = mapped ? mapped->pool->steps : guest_step_buffers(thread->space);
	return buffers + (uint64_t)thread->lane * STEP_BUFFER_SIZE;
}

static bool read_word(void *space, uint64_t address, uint64_t *word)
{
	return space_read(space, address, word, sizeof *word);
}

static bool write_word(void *space, uint64_t address, uint64_t word)
{
	return space_write(space, address, &word, sizeof word);
}

/* The checkpoint is ready before anything leads to it, and signals are blocked only then. */
static void prepare_checkpoint(struct thread *thread, uint64_t resume)
{
	struct checkpoint *checkpoint = &lane_engine(thread)->checkpoint;
	checkpoint->resume = resume;
	checkpoint->signal_mask = thread_get_mask(thread);
	checkpoint->is_due = true;
}

static enum step_outcome return_to_checkpoint(struct thread *thread)
{
	struct space *space = thread->space;
	uint64_t slot = lane_engine(thread)->frame + FIRING_RETURN_OFFSET, resume;
	if (!read_word(space, slot, &resume))
		return STEP_FAILED;
	prepare_checkpoint(thread, resume);
	write_word(space, slot, runtime_address(space, RUNTIME_OFFSET(rt_checkpoint)));
	return STEP_RUN;
}

bool leave_shows_program(const struct space *space, uint64_t *pc)
{
	pool_skip_hop(space, pc);
	return !leave_is_needed(space, *pc) || pool_to_original(space, pc);
}

static bool is_at_goal(const struct space *space, uint64_t pc, enum leave_goal goal)
{
	return goal == LEAVE_FIRING ? leave_shows_program(space, &pc) : !leave_is_needed(space, pc);
}

static size_t step_size(const struct space *space, uint64_t pc, enum leave_goal goal)
{
	for (size_t size = 1; goal == LEAVE_FIRING && size < STEP_BUFFER_SIZE; size++)
		if (pool_to_original(space, &(uint64_t){ pc + size }))
			return size;
	return STEP_BUFFER_SIZE;
}

static enum step_outcome take_step(struct thread *thread, struct cpu_state *cpu,
                                   enum leave_goal goal)
{
	struct space *space = thread->space;
	uint8_t code[STEP_BUFFER_SIZE];
	uint64_t pc = cpu_pc(cpu), resume;
	const struct step step = {
		.code = code,
		.code_size = space_read_some(space, pc, code, step_size(space, pc, goal)),
		.buffer = step_buffer(thread, pc),
		.checkpoint = runtime_address(space, RUNTIME_OFFSET(rt_checkpoint)),
		.memory = space,
		.read_word = read_word,
		.write_word = write_word,
	};
	struct buffer copy = { 0 };
	enum step_outcome outcome = step_forward(&step, cpu, &copy, &resume);
	if (outcome == STEP_RUN) {
		if (copy.size)
			space_write(space, step.buffer, copy.bytes, copy.size);
		thread->step_origin = pc;
		prepare_checkpoint(thread, resume);
	}
	buffer_deinit(&copy);
	return outcome;
}

static bool is_looping(struct thread *thread, uint64_t from, uint64_t to)
{
	return to <= from && pool_to_original(thread->space, &to) && ++thread->laps >= LAPS_MAX;
}

static enum leave_outcome advance(struct thread *thread, struct cpu_state *cpu,
                                  enum leave_goal goal)
{
	struct space *space = thread->space;
	const struct lane *lane = area_lane(space->target->options.area, thread->lane);
	for (int i = 0; i < BRANCHES_MAX; i++) {
		uint64_t pc = cpu_pc(cpu);
		if (pool_skip_hop(space, &pc))
			cpu_set_pc(cpu, pc);
		if (is_at_goal(space, pc, goal))
			return LEAVE_DONE;
		bool is_in_call = lane->firing && lane->firing != FIRING_INLINE;
		enum step_outcome outcome =
			is_in_call ? return_to_checkpoint(thread) : take_step(thread, cpu, goal);
		if (outcome != STEP_BRANCHED)
			return outcome == STEP_RUN ? LEAVE_UNDER_WAY : LEAVE_STUCK;
		if (is_looping(thread, pc, cpu_pc(cpu)))
			break;
	}
	return LEAVE_STUCK;
}

void leave_skip_checkpoint(struct thread *thread, struct cpu_state *cpu)
{
	struct checkpoint *checkpoint = &lane_engine(thread)->checkpoint;
	thread_set_mask(thread, checkpoint->signal_mask);
	cpu_finish_checkpoint(cpu, checkpoint);
	thread_set_cpu(thread, cpu);
	checkpoint->is_due = false;
}

enum leave_outcome leave_our_code(struct thread *thread, struct cpu_state *cpu,
                                  enum leave_goal goal)
{
	if (thread->lane == NO_LANE)
		return LEAVE_STUCK;
	struct checkpoint *checkpoint = &lane_engine(thread)->checkpoint;
	if (leave_is_at_checkpoint(thread->space, cpu_pc(cpu)))
		leave_skip_checkpoint(thread, cpu);
	if (checkpoint->is_due)
		return LEAVE_UNDER_WAY;
	enum leave_outcome outcome = advance(thread, cpu, goal);
	thread_set_cpu(thread, cpu);
	if (outcome == LEAVE_UNDER_WAY)
		thread_set_mask(thread, checkpoint->signal_mask | ~FAULT_SIGNALS);
	else
		thread->laps = 0;
	return outcome;
}

bool leave_cancel_step(struct thread *thread, struct cpu_state *cpu)
{
	if (thread->lane == NO_LANE)
		return false;
	uint64_t offset = cpu_pc(cpu) - step_buffer(thread, cpu_pc(cpu));
	if (offset >= STEP_BUFFER_SIZE)
		return false;
	struct checkpoint *checkpoint = &lane_engine(thread)->checkpoint;
	thread_set_mask(thread, checkpoint->signal_mask);
	cpu_set_pc(cpu, thread->step_origin + offset);
	thread_set_cpu(thread, cpu);
	checkpoint->is_due = false;
	return true;
}
