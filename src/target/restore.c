#include "target/restore.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "target/control.h"
#include "target/deadline.h"
#include "target/doorbell.h"
#include "target/events.h"
#include "target/frames.h"
#include "target/inject.h"
#include "target/journal.h"
#include "target/lanes.h"
#include "target/leave.h"
#include "target/pool.h"
#include "target/transfer.h"

enum {
	DRAIN_MS = 50,
	PATIENCE_MS = 2000
};

struct restoration {
	struct space *space;
	struct mappings mappings;
	journal_list journals;
	VEC(struct range) hops;    /* each leads from its start to its end */
	VEC(uint64_t) runs_in_use; /* a signal handler will return into their code */
	bool is_cave_in_use;
};

static void stop_running_threads(struct space *space)
{
	vec_for_each(thread, &space->threads)
		if ((*thread)->state == THREAD_RUNNING)
			thread_interrupt(*thread);
	space_await_hold(space, -1);
}

static bool has_vfork(const struct space *space)
{
	vec_for_each(thread, &space->threads)
		if ((*thread)->state == THREAD_VFORKING)
			return true;
	return false;
}

static void await_vforks(struct space *space, int64_t deadline)
{
	while (has_vfork(space) && clock_monotonic_ns() < deadline)
		if (!events_handle_one(space->target))
			stop_sleep(DRAIN_MS);
}

/* Lets only the children run, so that no new vfork begins. */
static void drain_vforks(struct space *space)
{
	space->drains_vforks = true;
	vec_for_each(thread, &space->threads) {
		if ((*thread)->state == THREAD_HELD && (*thread)->is_vfork_child) {
			transfer_finish(*thread);
			thread_leave_trap(*thread);
		}
	}
	await_vforks(space, clock_monotonic_ns() + DRAIN_MS * NS_PER_MS);
	space->drains_vforks = false;
	stop_running_threads(space);
}

/* A parent in vfork cannot be stopped until its child has moved on, for which that may need the
 * other threads. */
static bool hold_without_vfork(struct space *space)
{
	int64_t deadline = clock_monotonic_ns() + PATIENCE_MS * NS_PER_MS;
	while (space_hold(space) && has_vfork(space) && clock_monotonic_ns() < deadline) {
		drain_vforks(space);
		if (!has_vfork(space))
			break;
		space_release(space);
		await_vforks(space, deadline);
	}
	return space_held_thread(space);
}

static void list_hops(struct restoration *restoration, const struct journal_header *journal)
{
	change_list changes = { 0 };
	journal_read_code_changes(restoration->space, journal, &changes);
	vec_for_each(change, &changes)
		if (change->hop_to && journal_code_is(restoration->space, change, 1, false))
			vec_push(&restoration->hops,
			         (struct range){ change->address + change->hop_at,
			                         journal->address + change->hop_to });
	vec_deinit(&changes);
}

static bool skip_hop(void *context, uint64_t *pc)
{
	const struct restoration *restoration = context;
	vec_for_each(hop, &restoration->hops) {
		if (hop->start == *pc) {
			*pc = hop->end;
			return true;
		}
	}
	return false;
}

static bool move_to_original(void *space, uint64_t *pc)
{
	return pool_to_original(space, pc);
}

static bool is_area(const struct mapping *mapping)
{
	return mapping && mapping->is_shared &&
	       strcmp(mapping->path, "/memfd:dscope (deleted)") == 0;
}

static const struct journal_header *journal_at(const struct restoration *restoration,
                                               uint64_t address)
{
	vec_for_each(journal, &restoration->journals)
		if (address - journal->address < journal->size)
			return journal;
	return NULL;
}

static bool is_in_use(const struct restoration *restoration, uint64_t run)
{
	vec_for_each(used, &restoration->runs_in_use)
		if (*used == run)
			return true;
	return false;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is a pc_mover */
static bool note_use(void *context, uint64_t *pc)
{
	struct restoration *restoration = context;
	const struct journal_header *journal = journal_at(restoration, *pc);
	if (journal)
		vec_push(&restoration->runs_in_use, journal->run);
	else
		restoration->is_cave_in_use |= inject_left_code_at(restoration->space, *pc);
	return false;
}

/* For code that an earlier supervisor left, which can only be waited for. Its gate is closed and
 * its jumps are gone, so a thread gets out soon and for good. */
static bool run_threads_out(const struct restoration *restoration)
{
	struct space *space = restoration->space;
	int64_t deadline = clock_monotonic_ns() + PATIENCE_MS * NS_PER_MS;
	struct cpu_state cpu;
	for (size_t i = 0; i < space->threads.count; i++) {
		struct thread *thread = space->threads.items[i];
		while (thread->state == THREAD_HELD && thread_get_cpu(thread, &cpu) &&
		       (journal_at(restoration, cpu_pc(&cpu)) ||
		        inject_left_code_at(space, cpu_pc(&cpu)))) {
			if (clock_monotonic_ns() > deadline)
				return false;
			thread_run_briefly(thread);
			space_await_hold(space, -1);
		}
	}
	return true;
}

static void bring_threads_out(struct space *space)
{
	struct cpu_state cpu;
	space->is_unpatched = true;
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
	stop_running_threads(space);
	/* One that is in a loop has stopped at its top. */
	frames_move_pcs(space, move_to_original, space);
}

/* Without a supervisor, a handler can interrupt a firing, which needs its lane to the end. */
static bool has_interrupted_firing(const struct restoration *restoration)
{
	struct cpu_state cpu;
	vec_for_each(thread, &restoration->space->threads) {
		if ((*thread)->state != THREAD_HELD || !thread_get_cpu(*thread, &cpu))
			continue;
		uint64_t base = cpu_lane_base(&cpu), firing;
		const struct mapping *lanes = mappings_find(&restoration->mappings, base);
		if (is_area(lanes) && is_in_use(restoration, lanes->inode) &&
		    space_read(restoration->space, base + GS_LANE(firing), &firing,
		               sizeof firing) &&
		    firing)
			return true;
	}
	return false;
}

static void clear_lane_bases(const struct restoration *restoration)
{
	const struct space *space = restoration->space;
	struct cpu_state cpu;
	vec_for_each(thread, &space->threads) {
		if ((*thread)->state != THREAD_HELD || !thread_get_cpu(*thread, &cpu))
			continue;
		uint64_t base = cpu_lane_base(&cpu);
		if (!is_area(mappings_find(&restoration->mappings, base)) &&
		    !journal_at(restoration, base))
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

	vec_for_each(mapping, &restoration->mappings.list)
		if (is_area(mapping) && !is_in_use(restoration, mapping->inode))
			inject_syscall(thread, SYS_munmap, mapping->start,
			               mapping->end - mapping->start);
	vec_for_each(journal, &restoration->journals)
		if (journal->address != region.start && !is_in_use(restoration, journal->run))
			inject_syscall(thread, SYS_munmap, journal->address, journal->size);
	space->region = (struct range){ 0 };
	const struct journal_header *own = journal_at(restoration, region.start);
	if (own && !is_in_use(restoration, own->run))
		inject_syscall(thread, SYS_munmap, region.start, region.end - region.start);
}

/* False if a thread could not be brought out of our code. */
static bool restore(struct space *space)
{
	struct restoration restoration = { .space = space };
	mappings_init(&restoration.mappings, space_held_thread(space)->tid);
	journal_find_all(space, &restoration.mappings, &restoration.journals);
	vec_for_each(journal, &restoration.journals)
		list_hops(&restoration, journal);
	if (restoration.hops.count)
		frames_move_pcs(space, skip_hop, &restoration);
	vec_for_each(journal, &restoration.journals)
		journal_undo(space, journal);

	if (space->region.start)
		bring_threads_out(space);
	bool is_out = run_threads_out(&restoration);
	frames_move_pcs(space, note_use, &restoration);
	is_out &= !has_interrupted_firing(&restoration);
	if (is_out && restoration.journals.count && space_held_thread(space)) {
		clear_lane_bases(&restoration);
		/* Nothing is known of a vfork parent's stack, and its GS base cannot be changed. */
		if (!has_vfork(space) && !restoration.is_cave_in_use)
			unmap_all(&restoration);
	}
	mappings_deinit(&restoration.mappings);
	vec_deinit(&restoration.journals);
	vec_deinit(&restoration.hops);
	vec_deinit(&restoration.runs_in_use);
	return is_out && !restoration.is_cave_in_use;
}

int restore_leftovers(struct space *space, struct error *err)
{
	if (space->has_execed || restore(space))
		return 0;
	return error_set(err, "a thread is still in code that an earlier dscope left; try again");
}

void restore_and_detach(struct space *space)
{
	bool is_held = hold_without_vfork(space);
	if (is_held && space->lacks_descriptor)
		space->memory = procfs_open(space_held_thread(space)->tid, "mem", O_RDWR);
	if (is_held && space->region.start)
		restore(space);
	space->spare_finishers.count = 0;
	vec_for_each(thread, &space->threads) {
		if ((*thread)->state != THREAD_HELD)
			continue;
		(*thread)->finisher = 0;
		deadline_hand_back(*thread);
		transfer_finish(*thread);
	}
	vec_for_each(thread, &space->threads)
		if ((*thread)->state != THREAD_GONE)
			thread_detach(*thread);
	space_close_memory(space);
}
