#include "target/frames.h"

#include <string.h>
#include <sys/param.h>

#include "abi/hook.h"
#include "target/control.h"
#include "target/procfs.h"

/* A stack may be a small part of a large mapping, and no handler goes this deep. */
enum {
	SEARCH_DEPTH = 1 << 20,
	STACKS_MAX = 4
};

struct search {
	const struct space *space;
	struct mappings mappings; /* read at first need */
	uint8_t *bytes;
	pc_mover *move;
	void *context;
	bool spares_faults;
};

/* Its PC is the program's own, even if a hop lies there. */
static bool is_watched(const struct thread *thread, uint64_t frame, uint64_t pc)
{
	vec_for_each(fault, &thread->faults)
		if (fault->frame == frame && fault->shown_pc == pc)
			return true;
	return false;
}

static void move_frame(const struct search *search, struct thread *thread, const uint8_t *bytes,
                       uint64_t frame)
{
	siginfo_t info;
	struct shown_fault fault = { .frame = frame };
	memcpy(&info, bytes + SIGNAL_FRAME_INFO, sizeof info);
	memcpy(&fault.shown_pc, bytes + SIGNAL_FRAME_PC, sizeof fault.shown_pc);
	fault.pool_pc = fault.shown_pc;
	if (is_watched(thread, frame, fault.shown_pc) ||
	    !search->move(search->context, &fault.pool_pc))
		return;
	if (search->spares_faults && info.si_signo > 0 && info.si_signo < NSIG &&
	    signal_is_fault(&info))
		vec_push(&thread->faults, fault);
	else
		space_write(search->space, frame + SIGNAL_FRAME_PC, &fault.pool_pc,
		            sizeof fault.pool_pc);
}

/* An adapter's handler returns to the word below the mark. */
static void move_hooked_calls(const struct search *search, uint64_t start, size_t size)
{
	uint64_t words[2];
	for (size_t at = 0; at + sizeof words <= size; at += sizeof *words) {
		memcpy(words, search->bytes + at, sizeof words);
		if (words[1] == HOOK_MARK && !search->spares_faults &&
		    search->move(search->context, words))
			space_write(search->space, start + at, words, sizeof *words);
	}
}

/* Empty if `sp` is in no mapping. A lane's stack is followed by its buffers, in the same one. */
static struct range find_stack(struct search *search, const struct thread *thread, uint64_t sp)
{
	const struct area *area = thread->space->target->options.area;
	uint64_t lane = thread->lane_base - area_gs_offset(area);
	const struct range in_lane = { lane, lane + area_stack_size(area) };
	if (thread->lane != NO_LANE && range_holds(in_lane, sp))
		return in_lane;
	if (!search->mappings.text.bytes)
		mappings_init(&search->mappings, thread->tid);
	const struct mapping *mapping = mappings_find(&search->mappings, sp);
	return mapping ? (struct range){ mapping->start, mapping->end } : (struct range){ 0 };
}

/* Returns where the search goes on, if a frame was pushed on behalf of another stack. */
static uint64_t search_stack(struct search *search, struct thread *thread, uint64_t sp)
{
	const struct range stack = find_stack(search, thread, sp);
	if (!stack.end)
		return 0;
	/* A handler that has just returned has popped the frame's first word. */
	uint64_t start = align_down(sp, 8) - (sp >= stack.start + 8 ? 8 : 0), other_stack = 0;
	size_t size = MIN(stack.end - start, SEARCH_DEPTH);
	size = space_read_some(search->space, start, search->bytes, size);
	move_hooked_calls(search, start, size);
	for (size_t at = 0; at + SIGNAL_FRAME_SIZE <= size; at += 8) {
		uint64_t saved_sp;
		if (!cpu_is_signal_frame(search->bytes + at, start + at))
			continue;
		move_frame(search, thread, search->bytes + at, start + at);
		memcpy(&saved_sp, search->bytes + at + SIGNAL_FRAME_SP, sizeof saved_sp);
		if (!other_stack && saved_sp - start >= size)
			other_stack = saved_sp;
	}
	return other_stack;
}

static void move_thread(struct search *search, struct thread *thread)
{
	struct cpu_state cpu;
	if (thread->state != THREAD_HELD || !thread_get_cpu(thread, &cpu))
		return;
	/* A restart goes back from the PC to the system call, which never moves. */
	uint64_t pc = cpu_pc(&cpu), sp = cpu_sp(&cpu);
	if (!cpu_will_restart(&cpu) && search->move(search->context, &pc)) {
		cpu_set_pc(&cpu, pc);
		thread_set_cpu(thread, &cpu);
	}
	for (int i = 0; sp && i < STACKS_MAX; i++)
		sp = search_stack(search, thread, sp);
}

static void move_all(struct search search)
{
	search.bytes = xrealloc(NULL, SEARCH_DEPTH, 1);
	vec_for_each(thread, &search.space->threads)
		move_thread(&search, *thread);
	mappings_deinit(&search.mappings);
	free(search.bytes);
}

void frames_move_pcs(const struct space *space, pc_mover *move, void *context)
{
	move_all((struct search){ .space = space, .move = move, .context = context });
}

void frames_move_into_pool(const struct space *space, pc_mover *move, void *context)
{
	move_all((struct search){
		.space = space, .move = move, .context = context, .spares_faults = true });
}
