#include "target/lanes.h"

#include <errno.h>
#include <string.h>

#include "runtime/blob.h"
#include "target/control.h"
#include "target/inject.h"

enum {
	CHUNK_LANES = 8
};

static uint32_t chunk_end(const struct area *area, uint32_t first_lane)
{
	uint32_t limit = area_lane_limit(area);
	return first_lane + CHUNK_LANES < limit ? first_lane + CHUNK_LANES : limit;
}

size_t lane_chunk_size(const struct area *area, uint32_t first_lane)
{
	return (chunk_end(area, first_lane) - first_lane) * area_lane_size(area);
}

uint64_t lane_idle_base(const struct space *space)
{
	return space->guest.code_region + RUNTIME_OFFSET(rt_idle_lane) + IDLE_LANE_BASE;
}

static uint32_t first_free(const struct target *target, uint32_t lane, uint32_t end)
{
	for (; lane < end; lane++)
		if (!target->lane_is_taken[lane])
			return lane;
	return NO_LANE;
}

static uint32_t choose_lane(const struct space *space)
{
	const struct area *area = space->target->options.area;
	vec_for_each(chunk, &space->chunks) {
		uint32_t lane = first_free(space->target, chunk->first_lane,
		                           chunk_end(area, chunk->first_lane));
		if (lane != NO_LANE)
			return lane;
	}
	return first_free(space->target, 0, area_lane_limit(area));
}

/* Returns the lane's address, or a negated errno. */
static int64_t map_lane(struct thread *thread, uint32_t lane)
{
	struct space *space = thread->space;
	const struct area *area = space->target->options.area;
	uint32_t first_lane = lane - lane % CHUNK_LANES;
	size_t lane_size = area_lane_size(area);
	struct lane_chunk nearest = { 0 };
	vec_for_each(chunk, &space->chunks)
		if (chunk->first_lane <= first_lane && chunk->first_lane >= nearest.first_lane)
			nearest = *chunk;
	if (nearest.first_lane != first_lane) {
		int64_t address =
			inject_call(thread, RUNTIME_OFFSET(rt_map_further), nearest.address,
		                    (first_lane - nearest.first_lane) * lane_size,
		                    lane_chunk_size(area, first_lane));
		if (address < 0)
			return address;
		nearest = (struct lane_chunk){ first_lane, address };
		vec_push(&space->chunks, nearest);
	}
	return (int64_t)(nearest.address + (lane - first_lane) * lane_size);
}

static void report_no_lane(struct thread *thread, int64_t failure)
{
	struct target *target = thread->space->target;
	if (target->told_no_lane || failure == -ESRCH)
		return;
	target->told_no_lane = true;
	if (failure)
		target_notice(target,
		              "probes do not fire in thread %d, and perhaps others: cannot map its "
		              "buffers: %s; lower -x bufsize and -x aggsize",
		              thread->tid, strerror((int)-failure));
	else
		target_notice(target,
		              "probes do not fire in thread %d, and perhaps others: more than %u "
		              "threads at once; raise -x maxthreads",
		              thread->tid,
		              area_lane_limit(target->options.area) - target->options.first_lane);
}

static void open_lane(struct thread *thread, uint32_t lane, uint64_t address)
{
	struct target *target = thread->space->target;
	struct area *area = target->options.area;
	const struct lane_owner owner = {
		.pid = thread->process->pid,
		.tid = thread->tid,
		.execname = thread->process->name,
		.fixed_address = thread->space->guest.area,
		.lane_address = address,
		.waits = thread->process->waits,
	};
	if (thread->lane == lane)
		area_lane_reopen(area, lane, &owner);
	else
		area_lane_open(area, lane, &owner);
	target->lane_is_taken[lane] = true;
	thread->lane = lane;
	thread->lane_base = address + area_gs_offset(area);
	lane_engine(thread)->is_descendant = thread->process->is_descendant;
}

void lane_note_open_syscall(const struct thread *thread, uint64_t pc, long number)
{
	if (thread->lane != NO_LANE)
		engine_open_syscall(lane_engine(thread), (uint32_t)(pc - SYSCALL_INSTRUCTION_SIZE),
		                    (uint32_t)number);
}

void lane_assign(struct thread *thread)
{
	bool is_wanted = !thread->process->is_unwanted;
	uint32_t lane =
		thread->lane == NO_LANE && is_wanted ? choose_lane(thread->space) : thread->lane;
	int64_t address = lane == NO_LANE ? 0 : map_lane(thread, lane);
	if (address > 0) {
		open_lane(thread, lane, address);
	} else {
		if (is_wanted)
			report_no_lane(thread, address);
		lane_release(thread);
		thread->lane_base = lane_idle_base(thread->space);
	}

	struct cpu_state cpu;
	if (!thread_get_cpu(thread, &cpu))
		return;
	cpu_set_lane_base(&cpu, thread->lane_base);
	thread_set_cpu(thread, &cpu);
	/* A child returns from its parent's clone. */
	if (thread->is_newborn && cpu_syscall_number(&cpu) >= 0)
		lane_note_open_syscall(thread, cpu_pc(&cpu), cpu_syscall_number(&cpu));
	thread->is_newborn = false;
}

void lane_close(const struct thread *thread)
{
	struct area *area = thread->space->target->options.area;
	if (thread->lane == NO_LANE)
		return;
	area_check_context(area, thread->lane, thread->lane_base);
	area_lane_close(area, thread->lane);
}

void lane_release(struct thread *thread)
{
	if (thread->lane == NO_LANE)
		return;
	lane_close(thread);
	thread->space->target->lane_is_taken[thread->lane] = false;
	thread->lane = NO_LANE;
}

struct engine_thread *lane_engine(const struct thread *thread)
{
	const struct area *area = thread->space->target->options.area;
	return thread->lane == NO_LANE ? NULL : &area_context(area, thread->lane)->engine;
}
