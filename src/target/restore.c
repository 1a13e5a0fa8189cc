#include "target/restore.h"

#include <string.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "target/control.h"
#include "target/doorbell.h"
#include "target/events.h"
#include "target/frames.h"
#include "target/inject.h"
#include "target/journal.h"
#include "target/lanes.h"
#include "target/leave.h"
#include "target/pool.h"

enum {
	PATIENCE_MS = 2000
};

struct restoration {
	struct space *space;
	struct mappings mappings;
	journal_list journals;
	bool is_in_use; /* some thread is in our code, or will return there */
};

static bool has_vfork(const struct space *space)
{
	vec_for_each(thread, &space->threads)
		if ((*thread)->state == THREAD_VFORKING)
			return true;
	return false;
}

/* A parent in vfork cannot be stopped until its child has moved on. */
static bool hold_without_vfork(struct space *space)
{
	int64_t deadline = clock_monotonic_ns() + PATIENCE_MS * NS_PER_MS;
	while (space_hold(space) && has_vfork(space) && clock_monotonic_ns() < deadline) {
		space_release(space);
		while (has_vfork(space) && clock_monotonic_ns() < deadline)
			if (!events_handle_one(space->target))
				stop_sleep(100);
	}
	return space_held_thread(space);
}

static bool skip_hop(void *space, uint64_t *pc)
{
	return pool_skip_hop(space, pc);
}

static bool move_to_original(void *space, uint64_t *pc)
{
	return pool_to_original(space, pc);
}

static bool note_use(void *context, uint64_t *pc) /* NOLINT(readability-non-const-parameter) */
{
	struct restoration *restoration = context;
	vec_for_each(journal, &restoration->journals)
		restoration->is_in_use |= *pc - journal->address < journal->size;
	return false;
}

static void bring_threads_out(struct space *space)
{
	struct cpu_state cpu;
	frames_move_pcs(space, move_to_original, space);
	space->holds_outside = true;
	vec_for_each(item, &space->threads) {
		struct thread *thread = *item;
		thread->faults.count = 0;
		if (thread->lane != NO_LANE)
			doorbell_answer(lane_engine(thread));
		if (thread->state == THREAD_HELD && thread_get_cpu(thread, &cpu) &&
		    leave_is_needed(space, cpu_pc(&cpu)))
			thread_resume(thread, 0);
	}
	space_await_hold(space, PATIENCE_MS);
	space->holds_outside = false;
	vec_for_each(thread, &space->threads)
		if ((*thread)->state == THREAD_RUNNING)
			thread_interrupt(*thread);
	space_await_hold(space, -1);
}

static void clear_lane_bases(const struct space *space)
{
	struct cpu_state cpu;
	vec_for_each(thread, &space->threads) {
		if ((*thread)->state != THREAD_HELD || !thread_get_cpu(*thread, &cpu))
			continue;
		cpu_set_lane_base(&cpu, 0);
		thread_set_cpu(*thread, &cpu);
	}
}

static void unmap_all(struct restoration *restoration)
{
	struct space *space = restoration->space;
	struct thread *thread = space_held_thread(space);
	struct range region = space->region;
	clear_lane_bases(space);
	vec_for_each(mapping, &restoration->mappings.list)
		if (mapping->is_shared && strcmp(mapping->path, "/memfd:dscope (deleted)") == 0)
			inject_syscall(thread, SYS_munmap, mapping->start,
			               mapping->end - mapping->start);
	vec_for_each(journal, &restoration->journals)
		if (journal->address != region.start)
			inject_syscall(thread, SYS_munmap, journal->address, journal->size);
	space->region = (struct range){ 0 };
	if (region.start)
		inject_syscall(thread, SYS_munmap, region.start, region.end - region.start);
}

static void restore(struct space *space)
{
	struct restoration restoration = { .space = space };
	mappings_init(&restoration.mappings, space_held_thread(space)->tid);
	journal_find_all(space, &restoration.mappings, &restoration.journals);
	frames_move_pcs(space, skip_hop, space);
	vec_for_each(journal, &restoration.journals)
		journal_undo(space, journal);
	bring_threads_out(space);
	frames_move_pcs(space, note_use, &restoration);
	if (!restoration.is_in_use && !has_vfork(space) && space_held_thread(space))
		unmap_all(&restoration);
	mappings_deinit(&restoration.mappings);
	vec_deinit(&restoration.journals);
}

void restore_and_detach(struct space *space)
{
	if (hold_without_vfork(space) && space->region.start)
		restore(space);
	vec_for_each(item, &space->threads) {
		struct thread *thread = *item;
		if (thread->state == THREAD_GONE)
			continue;
		/* One that is not stopped stays attached until it next stops, or we exit. */
		thread->process->is_gone = true;
		thread_detach(thread);
	}
}
