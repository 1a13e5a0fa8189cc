#include "target/lanes.h"

#include <string.h>
#include <sys/param.h>

#include "runtime/blob.h"
#include "target/allowance.h"
#include "target/control.h"
#include "target/inject.h"

enum {
	SPARE_LANES = 7
};

uint32_t lane_chunk_end(const struct thread *thread, uint32_t needed)
{
	uint32_t limit = area_lane_limit(thread->space->target->options.area);
	return allowance_is_limited(thread) ? needed : MIN(needed + SPARE_LANES, limit);
}

uint64_t lane_idle_base(const struct space *space)
{
	return space->guest.code_region + RUNTIME_OFFSET(rt_idle_lane) + IDLE_LANE_BASE;
}

static uint32_t first_free(const struct target *target, uint32_t lane, uint32_t end)
{
	const bool *found = memchr(target->lane_is_taken + lane, false, end - lane);
	return found ? (uint32_t)(found - target->lane_is_taken) : NO_LANE;
}

static int choose_lane(const struct space *space, uint32_t *lane, struct error *err)
{
	const struct target *target = space->target;
	const struct area *area = target->options.area;
	vec_for_each(chunk, &space->chunks) {
		*lane = first_free(target, chunk->first_lane, chunk->end_lane);
		if (*lane != NO_LANE)
			return 0;
	}
	*lane = first_free(target, 0, area_lane_limit(area));
	if (*lane != NO_LANE)
		return 0;
	return error_set(err, "more than %u threads at once; %s",
	                 area_lane_limit(area) - target->options.first_lane,
	                 area_is_cramped(area)
	                         ? "raise dscope's `ulimit -v`, or lower -x bufsize and -x aggsize"
	                         : "raise -x maxthreads");
}

/* The new chunk grows out of the last page of `before`, and for a moment the lanes between the
 * two are mapped as well. */
static int map_chunk(struct thread *thread, struct lane_chunk before, uint32_t lane,
                     uint64_t *address, struct error *err)
{
	struct space *space = thread->space;
	size_t lane_size = area_lane_size(space->target->options.area);
	uint32_t end = lane_chunk_end(thread, lane + 1);
	uint64_t source = before.address + (before.end_lane - before.first_lane) * lane_size - PAGE;
	uint64_t skip = PAGE + (lane - before.end_lane) * lane_size,
		 size = (end - lane) * lane_size;
	if (space->memory < 0)
		return error_set(err, "its memory is closed to us");
	if (allowance_check(thread, skip + size, err) < 0)
		return -1;
	int64_t result = inject_call(thread, RUNTIME_OFFSET(rt_map_further), source, skip, size);
	if (result < 0)
		return error_set_errno(err, (int)-result,
		                       "cannot map its buffers (see -x bufsize and -x aggsize)");
	*address = result;
	vec_push(&space->chunks, (struct lane_chunk){ lane, end, *address });
	return 0;
}

static int map_lane(struct thread *thread, uint32_t lane, uint64_t *address, struct error *err)
{
	const struct space *space = thread->space;
	struct lane_chunk nearest = space->chunks.items[0];
	vec_for_each(chunk, &space->chunks)
		if (chunk->first_lane <= lane && chunk->end_lane > nearest.end_lane)
			nearest = *chunk;
	if (lane >= nearest.end_lane)
		return map_chunk(thread, nearest, lane, address, err);
	*address = nearest.address +
	           (lane - nearest.first_lane) * area_lane_size(space->target->options.area);
	return 0;
}

/* The cause is told once, and the consumer reports the count. */
static void report_no_lane(const struct thread *thread, const struct error *err)
{
	struct target *target = thread->space->target;
	struct cpu_state cpu;
	if (thread->process->is_unwanted || !thread_get_cpu(thread, &cpu) ||
	    procfs_is_dead(thread->tid))
		return;
	if (!target->told_no_lane)
		target_notice(target, "probes do not fire in thread %d, and perhaps others: %s",
		              thread->tid, err->message);
	target->told_no_lane = true;
	area_note_untraced_thread(target->options.area);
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
	/* An unwanted child has a lane only so that its exec is foreseen. */
	lane_engine(thread)->is_muted = thread->process->is_unwanted;
	lane_engine(thread)->is_descendant = thread->process->is_descendant;
}

void lane_note_open_syscall(const struct thread *thread, uint64_t pc, long number)
{
	if (thread->lane != NO_LANE)
		engine_open_syscall(lane_engine(thread), (uint32_t)(pc - SYSCALL_INSTRUCTION_SIZE),
		                    (uint32_t)number);
}

static bool find_lane(struct thread *thread)
{
	struct error err;
	uint32_t lane = thread->lane;
	uint64_t address;
	if ((lane == NO_LANE && choose_lane(thread->space, &lane, &err) < 0) ||
	    map_lane(thread, lane, &address, &err) < 0) {
		report_no_lane(thread, &err);
		return false;
	}
	open_lane(thread, lane, address);
	return true;
}

void lane_assign(struct thread *thread)
{
	if (!find_lane(thread)) {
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

void lane_lend(struct thread *thread)
{
	const struct target *target = thread->space->target;
	uint32_t lane = first_free(target, 0, area_lane_limit(target->options.area));
	if (thread->lane == NO_LANE && lane != NO_LANE)
		open_lane(thread, lane, 0);
}

void lane_close(const struct thread *thread)
{
	if (thread->lane != NO_LANE)
		area_lane_close(thread->space->target->options.area, thread->lane);
}

void lane_release(struct thread *thread)
{
	if (thread->lane == NO_LANE)
		return;
	lane_close(thread);
	area_lane_disown(thread->space->target->options.area, thread->lane);
	thread->space->target->lane_is_taken[thread->lane] = false;
	thread->lane = NO_LANE;
}

struct engine_thread *lane_engine(const struct thread *thread)
{
	const struct area *area = thread->space->target->options.area;
	return thread->lane == NO_LANE ? NULL : &area_context(area, thread->lane)->engine;
}
