#include "x86_64/rewrite/layout.h"

#include <string.h>

enum mark {
	MARK_TACTIC = 7, /* of a taken instruction; else PATCH_FAILED */
	MARK_DOOR = 1 << 3,
	MARK_RETARGETED = 1 << 4,
	MARK_WRITTEN = 1 << 5,
	MARK_VACATED = 1 << 6, /* behind a long door */
	MARK_RESERVED = 1 << 7,
};

enum {
	RETARGET_DEPTH = 3,
	FIRST_REX = 0x40, /* prefixes that mean nothing to a jump */
	REX_COUNT = 16,
	LONGEST_LEAD_IN = 20, /* from the door of a moved neighbor to the hop in it */
};

struct mark_change {
	uint32_t offset;
	uint8_t old;
};

/* A state to go back to, when a tactic fails half way. */
struct checkpoint {
	size_t history, taken, retargeted, doors;
};

struct window {
	struct instruction *first, *last;
};

/* What kind of window to look for. */
struct attempt {
	enum patch_tactic door; /* PATCH_WINDOW, PATCH_PUN, or where a short door's hop lies */
	bool may_move_call;
};

void layout_init(struct layout *layout, struct code *code)
{
	*layout = (struct layout){ .code = code, .extent = code->text };
	layout->spare_bytes = image_page_tail(code->image, &layout->spare);
	if (layout->spare_bytes && layout->spare.start == code->text.end)
		layout->extent.end = layout->spare.end;
	else
		layout->spare = (struct image_range){ 0 };
	layout->marks = xcalloc(layout->extent.end - layout->extent.start + 1, 1);
}

const uint8_t *layout_original(const struct layout *layout, uint64_t address)
{
	size_t size;
	if (image_range_holds(layout->spare, address))
		return layout->spare_bytes + (address - layout->spare.start);
	return image_bytes(layout->code->image, address, &size);
}

void layout_deinit(struct layout *layout)
{
	free(layout->marks);
	vec_deinit(&layout->history);
	vec_deinit(&layout->taken);
	vec_deinit(&layout->retargeted);
	vec_deinit(&layout->doors);
}

static unsigned marks_at(const struct layout *layout, uint64_t address)
{
	struct image_range text = layout->extent;
	return image_range_holds(text, address) ? layout->marks[address - text.start]
	                                        : MARK_WRITTEN;
}

static void mark(struct layout *layout, uint64_t start, size_t size, unsigned marks)
{
	for (uint32_t offset = start - layout->code->text.start; size; size--, offset++) {
		vec_push(&layout->history, { offset, layout->marks[offset] });
		layout->marks[offset] |= marks;
	}
}

static struct checkpoint checkpoint(const struct layout *layout)
{
	return (struct checkpoint){ layout->history.count, layout->taken.count,
		                    layout->retargeted.count, layout->doors.count };
}

static void roll_back(struct layout *layout, struct checkpoint to)
{
	while (layout->history.count > to.history) {
		struct mark_change change = layout->history.items[--layout->history.count];
		layout->marks[change.offset] = change.old;
	}
	layout->taken.count = to.taken;
	layout->retargeted.count = to.retargeted;
	layout->doors.count = to.doors;
}

static enum patch_tactic tactic_of(const struct layout *layout,
                                   const struct instruction *instruction)
{
	return marks_at(layout, instruction->address) & MARK_TACTIC;
}

bool layout_is_taken(const struct layout *layout, const struct instruction *instruction)
{
	return tactic_of(layout, instruction) != PATCH_FAILED;
}

bool layout_has_door(const struct layout *layout, const struct instruction *instruction)
{
	return marks_at(layout, instruction->address) & MARK_DOOR;
}

void layout_reserve(struct layout *layout, const struct instruction *instruction)
{
	mark(layout, instruction->address, instruction->length, MARK_RESERVED);
}

static bool can_move(struct layout *layout, struct instruction *instruction, bool may_move_call)
{
	if (!instruction || (code_examine(layout->code, instruction) & IS_IMMOVABLE) ||
	    (is_call(instruction) && !may_move_call) || layout_is_taken(layout, instruction))
		return false;
	for (size_t i = 0; i < instruction->length; i++)
		if (marks_at(layout, instruction->address + i) & MARK_WRITTEN)
			return false;
	/* Without an unwind entry, unwinders know a signal frame by these very bytes. */
	return !code_is_signal_return(layout->code, instruction->address) ||
	       image_unwind_entry_at(layout->code->image, instruction->address);
}

/* The dead padding behind an instruction, up to the first byte that is spoken for. */
static size_t free_padding(struct layout *layout, struct instruction *instruction)
{
	size_t size = code_dead_padding(layout->code, instruction), unused = 0;
	while (unused < size && !marks_at(layout, instruction_end(instruction) + unused))
		unused++;
	return unused;
}

/* Extends a window until it has `size` bytes. */
static bool grow(struct layout *layout, struct window *window, size_t size, bool may_move_call)
{
	uint64_t end = window->first->address + size;
	while (instruction_end(window->last) < end) {
		if (!falls_through(window->last))
			return instruction_end(window->last) + free_padding(layout, window->last) >=
			       end;
		struct instruction *next = code_next(layout->code, window->last);
		if (!can_move(layout, next, may_move_call) || code_is_target(layout->code, next))
			return false;
		window->last = next;
	}
	return true;
}

static void take_window(struct layout *layout, struct window window, enum patch_tactic tactic)
{
	for (struct instruction *at = window.first;; at = code_next(layout->code, at)) {
		mark(layout, at->address, 1, is_call(window.last) ? PATCH_MOVED_CALL : tactic);
		vec_push(&layout->taken, at);
		if (at == window.last)
			break;
	}
}

static void open_long_door(struct layout *layout, struct window window)
{
	uint64_t start = window.first->address, end = instruction_end(window.last);
	take_window(layout, window, PATCH_WINDOW);
	mark(layout, start, 1, MARK_DOOR);
	mark(layout, start, JUMP_SIZE, MARK_WRITTEN);
	mark(layout, start, end - start, MARK_VACATED);
	vec_push(&layout->doors, { .address = start });
}

/* Where the hop of a short door at `address` may start. */
static struct image_range hop_reach(uint64_t address)
{
	uint64_t from = address + SHORT_JUMP_SIZE;
	return (struct image_range){ from > -INT8_MIN ? from + INT8_MIN : 0, from + INT8_MAX + 1 };
}

/* Appends the instructions that may yield a hop within reach, the door's own region first. */
static void list_nearby(struct layout *layout, struct instruction *door, instruction_list *list)
{
	enum {
		MARGIN = 16
	};
	struct image_range reach = hop_reach(door->address);
	for (struct instruction *at = door; at && at->address < reach.end;
	     at = code_next(layout->code, at))
		vec_push(list, at);
	for (struct instruction *at = code_previous(layout->code, door);
	     at && at->address + MARGIN > reach.start; at = code_previous(layout->code, at))
		vec_push(list, at);
}

/* The highest free place in `space`, which leaves the start of padding to the code before it. */
static uint64_t find_hop(const struct layout *layout, struct image_range space,
                         struct image_range reach, unsigned mask, unsigned wanted)
{
	size_t run = 0;
	for (uint64_t at = space.end; at-- > space.start;) {
		run = (marks_at(layout, at) & mask) == wanted ? run + 1 : 0;
		if (run >= JUMP_SIZE && image_range_holds(reach, at))
			return at;
	}
	return 0;
}

static uint64_t hop_in_padding(struct layout *layout, const instruction_list *nearby,
                               struct image_range reach)
{
	uint64_t hop = 0;
	if (reach.end > layout->spare.start)
		hop = find_hop(layout, layout->spare, reach, MARK_WRITTEN, 0);
	for (size_t i = 0; !hop && i < nearby->count; i++) {
		uint64_t start = instruction_end(nearby->items[i]);
		struct image_range padding = { start, start + code_dead_padding(layout->code,
			                                                        nearby->items[i]) };
		bool holds_site = false;
		for (uint64_t at = padding.start; at < padding.end; at++)
			holds_site |= marks_at(layout, at) & (MARK_RESERVED | MARK_TACTIC);
		if (!holds_site)
			hop = find_hop(layout, padding, reach, MARK_WRITTEN, 0);
	}
	return hop;
}

static uint64_t hop_in_vacated(const struct layout *layout, struct image_range reach)
{
	struct image_range space = { reach.start, reach.end + JUMP_SIZE };
	return find_hop(layout, space, reach, MARK_VACATED | MARK_WRITTEN, MARK_VACATED);
}

static uint64_t hop_in_neighbor(struct layout *layout, const instruction_list *nearby,
                                struct image_range reach)
{
	uint64_t hop = hop_in_vacated(layout, reach);
	for (size_t i = 0; !hop && i < nearby->count; i++) {
		struct window window = { nearby->items[i], nearby->items[i] };
		uint64_t start = window.first->address, earliest = start + JUMP_SIZE;
		earliest = earliest > reach.start ? earliest : reach.start;
		if (earliest >= reach.end || earliest - start > LONGEST_LEAD_IN ||
		    !can_move(layout, window.first, false) || (window.first->traits & IS_FILLER) ||
		    !grow(layout, &window, earliest + JUMP_SIZE - start, false))
			continue;
		struct checkpoint before = checkpoint(layout);
		open_long_door(layout, window);
		hop = hop_in_vacated(layout, reach);
		if (!hop)
			roll_back(layout, before);
	}
	return hop;
}

static uint64_t make_hop(struct layout *layout, struct instruction *door, struct image_range reach,
                         enum patch_tactic tactic)
{
	instruction_list nearby = { 0 };
	list_nearby(layout, door, &nearby);
	uint64_t hop = tactic == PATCH_HOP_NEIGHBOR ? 0 : hop_in_padding(layout, &nearby, reach);
	if (!hop && tactic != PATCH_HOP_PADDING)
		hop = hop_in_neighbor(layout, &nearby, reach);
	vec_deinit(&nearby);
	return hop;
}

/* The one place that a pun leads to, given the byte at `next` as it will be; that byte is frozen.
 */
static struct image_range pun_reach(struct layout *layout, uint64_t next)
{
	const uint8_t *original = layout_original(layout, next);
	bool is_known = original && !(marks_at(layout, next) & MARK_WRITTEN);
	uint8_t distance = is_known ? *original : 0;
	vec_for_each(door, &layout->doors)
		if (door->address == next) {
			is_known = !door->is_pun;
			distance = door->hop ? OPCODE_SHORT_JUMP : OPCODE_JUMP;
		}
	if (!is_known)
		return (struct image_range){ 0 };
	mark(layout, next, 1, MARK_WRITTEN);
	uint64_t hop = next + 1 + (int8_t)distance;
	return (struct image_range){ hop, hop + 1 };
}

/* The caller rolls back if this fails. */
static bool lead_to_hop(struct layout *layout, struct window window, struct door door,
                        struct image_range reach, enum patch_tactic tactic)
{
	take_window(layout, window, tactic);
	mark(layout, door.address, 1, MARK_DOOR);
	mark(layout, door.address, door.is_pun ? 1 : SHORT_JUMP_SIZE, MARK_WRITTEN);
	door.hop = reach.start < reach.end ? make_hop(layout, window.first, reach, tactic) : 0;
	if (!door.hop)
		return false;
	mark(layout, door.hop, JUMP_SIZE, MARK_WRITTEN);
	vec_push(&layout->doors, door);
	return true;
}

static bool open_short_door(struct layout *layout, struct window window, enum patch_tactic tactic)
{
	struct checkpoint before = checkpoint(layout);
	struct door door = { window.first->address, .is_pun = tactic == PATCH_PUN };
	struct image_range reach =
		door.is_pun ? pun_reach(layout, door.address + 1) : hop_reach(door.address);
	if (lead_to_hop(layout, window, door, reach, tactic))
		return true;
	roll_back(layout, before);
	return false;
}

/* Makes a long door on an instruction, or finds one, and claims a sixth byte for it. */
static bool widen_door(struct layout *layout, struct instruction *instruction)
{
	struct window window = { instruction, instruction };
	if (can_move(layout, instruction, false) && grow(layout, &window, JUMP_SIZE, false))
		open_long_door(layout, window);
	if (!layout_has_door(layout, instruction) ||
	    !(marks_at(layout, instruction->address) & MARK_VACATED))
		return false;
	uint64_t sixth = instruction->address + JUMP_SIZE;
	struct instruction *behind = code_instruction_at(layout->code, sixth);
	if (can_move(layout, behind, false) && !code_is_target(layout->code, behind) &&
	    (marks_at(layout, sixth - 1) & MARK_VACATED)) {
		take_window(layout, (struct window){ behind, behind }, PATCH_WINDOW);
		mark(layout, sixth, behind->length, MARK_VACATED);
	}
	if ((marks_at(layout, sixth) & (MARK_VACATED | MARK_WRITTEN)) != MARK_VACATED)
		return false;
	mark(layout, sixth, 1, MARK_WRITTEN);
	return true;
}

static bool open_padded_pun(struct layout *layout, struct window window, struct instruction *next)
{
	struct checkpoint before = checkpoint(layout);
	struct door door = { window.first->address, .is_pun = true, .pads_next = true };
	uint64_t nearest = door.address + SHORT_JUMP_SIZE + FIRST_REX;
	if (next && widen_door(layout, next) &&
	    lead_to_hop(layout, window, door, (struct image_range){ nearest, nearest + REX_COUNT },
	                PATCH_PUN))
		return true;
	roll_back(layout, before);
	return false;
}

static bool open_door(struct layout *layout, struct window window, struct attempt attempt);

/* A door on the next instruction gives a pun another distance to try. */
static bool open_pun(struct layout *layout, struct window window)
{
	if (window.first != window.last || window.first->length != 1)
		return false;
	if (open_short_door(layout, window, PATCH_PUN))
		return true;
	struct instruction *next = code_next(layout->code, window.first);
	for (enum patch_tactic door = PATCH_WINDOW; door <= PATCH_HOP_NEIGHBOR; door++) {
		struct checkpoint before = checkpoint(layout);
		if (can_move(layout, next, false) &&
		    open_door(layout, (struct window){ next, next },
		              (struct attempt){ door, false }) &&
		    can_move(layout, window.first, false) &&
		    open_short_door(layout, window, PATCH_PUN))
			return true;
		roll_back(layout, before);
	}
	return open_padded_pun(layout, window, next);
}

static bool open_door(struct layout *layout, struct window window, struct attempt attempt)
{
	if (attempt.door == PATCH_PUN)
		return open_pun(layout, window);
	bool is_long = attempt.door == PATCH_WINDOW;
	if (!grow(layout, &window, is_long ? JUMP_SIZE : SHORT_JUMP_SIZE, attempt.may_move_call))
		return false;
	if (!is_long)
		return open_short_door(layout, window, attempt.door);
	open_long_door(layout, window);
	return true;
}

/* Tries the windows that hold `instruction`, the latest first. */
static bool try_windows(struct layout *layout, struct instruction *instruction,
                        struct attempt attempt)
{
	if (!can_move(layout, instruction, attempt.may_move_call))
		return false;
	for (struct window window = { instruction, instruction };;) {
		bool is_target = code_is_target(layout->code, window.first);
		struct instruction *previous =
			is_target ? NULL : code_previous(layout->code, window.first);
		if (previous && layout_is_taken(layout, previous)) {
			take_window(layout, window, tactic_of(layout, previous));
			return true;
		}
		if (open_door(layout, window, attempt))
			return true;
		if (!previous || !can_move(layout, previous, false) ||
		    instruction->address - window.first->address >= JUMP_SIZE)
			return false;
		window.first = previous;
	}
}

static bool take(struct layout *layout, struct instruction *instruction, int depth);

static bool redirect(struct layout *layout, struct instruction *jump, int depth)
{
	if (jump->relative_size != 4 || layout_is_taken(layout, jump))
		return take(layout, jump, depth);
	if (code_examine(layout->code, jump) & IS_IMMOVABLE)
		return false;
	if (!(marks_at(layout, jump->address) & MARK_RETARGETED)) {
		mark(layout, jump->address, 1, MARK_RETARGETED);
		vec_push(&layout->retargeted, jump);
	}
	return true;
}

static bool redirect_all(struct layout *layout, const instruction_list *jumps, int depth)
{
	struct checkpoint before = checkpoint(layout);
	for (size_t i = 0; i < jumps->count; i++)
		if (!redirect(layout, jumps->items[i], depth)) {
			roll_back(layout, before);
			return false;
		}
	return true;
}

/* Takes an instruction without writing over it, by taking every way to it. */
static bool divert(struct layout *layout, struct instruction *instruction, int depth)
{
	struct code *code = layout->code;
	if (depth == 0 || code_is_pinned(code, instruction) ||
	    (!stays_in_place(instruction) && !can_move(layout, instruction, true)))
		return false;
	struct checkpoint before = checkpoint(layout);
	struct instruction *previous =
		code_is_fallen_into(code, instruction) ? code_previous(code, instruction) : NULL;
	instruction_list jumps = { 0 };
	code_jumps_to(code, instruction, &jumps);
	bool is_done = (!previous || take(layout, previous, depth - 1)) &&
	               redirect_all(layout, &jumps, depth - 1);
	if (!is_done)
		roll_back(layout, before);
	else if (!layout_is_taken(layout, instruction))
		take_window(layout, (struct window){ instruction, instruction },
		            previous && !jumps.count ? tactic_of(layout, previous)
		                                     : PATCH_RETARGET);
	vec_deinit(&jumps);
	return is_done;
}

static bool try_doors(struct layout *layout, struct instruction *instruction, bool may_move_call)
{
	/* Go may preempt a thread at a hop, and would walk its stack by the wrong frame size. */
	enum patch_tactic last = layout->code->holds_go ? PATCH_WINDOW : PATCH_HOP_NEIGHBOR;
	for (enum patch_tactic door = PATCH_WINDOW; door <= last; door++)
		if (try_windows(layout, instruction, (struct attempt){ door, may_move_call }))
			return true;
	return false;
}

/* Where branches enter a block of Go's that only calls morestack, perhaps after a nop; or NULL. */
static struct instruction *find_stack_growth(struct layout *layout, struct instruction *call)
{
	static const char name[] = "runtime.morestack";
	struct code *code = layout->code;
	if (!code->holds_go || !can_move(layout, call, true) || call->flow != FLOW_CALL)
		return NULL;
	const struct image_function *callee = image_function_at(code->image, call->target);
	if (!callee || !callee->name_count || strncmp(callee->names[0], name, sizeof name - 1))
		return NULL;
	if (code_examine(code, call) & IS_BRANCHED_TO)
		return call;
	struct instruction *nop = code_previous(code, call);
	return can_move(layout, nop, false) && (nop->traits & IS_FILLER) &&
	                       (nop->traits & IS_BRANCHED_TO)
	               ? nop
	               : NULL;
}

/* A Go function may end with that block and a short jump back to its start. Nothing falls into the
 * block, and Go never preempts it, so the call's place can hold the jump's hop. */
static bool hop_over_stack_growth(struct layout *layout, struct instruction *jump, int depth)
{
	if (depth == 0 || jump->flow != FLOW_JUMP || !can_move(layout, jump, false))
		return false;
	struct instruction *call = code_previous(layout->code, jump);
	struct instruction *first = find_stack_growth(layout, call);
	if (!first)
		return false;
	struct checkpoint before = checkpoint(layout);
	instruction_list jumps = { 0 };
	code_jumps_to(layout->code, first, &jumps);
	bool is_done = redirect_all(layout, &jumps, depth - 1);
	vec_deinit(&jumps);
	if (is_done) {
		take_window(layout, (struct window){ first, call }, PATCH_RETARGET);
		mark(layout, call->address, call->length, MARK_VACATED);
		is_done = lead_to_hop(layout, (struct window){ jump, jump },
		                      (struct door){ .address = jump->address },
		                      (struct image_range){ call->address, call->address + 1 },
		                      PATCH_HOP_NEIGHBOR);
	}
	if (!is_done)
		roll_back(layout, before);
	return is_done;
}

/* A moved call comes late, because its return is mispredicted. */
static bool take(struct layout *layout, struct instruction *instruction, int depth)
{
	return layout_is_taken(layout, instruction) || try_doors(layout, instruction, false) ||
	       divert(layout, instruction, depth) || try_doors(layout, instruction, true) ||
	       hop_over_stack_growth(layout, instruction, depth) ||
	       (layout->may_pun &&
	        try_windows(layout, instruction, (struct attempt){ PATCH_PUN, false }));
}

void layout_take_simply(struct layout *layout, struct instruction *instruction)
{
	if (stays_in_place(instruction) && !code_is_target(layout->code, instruction))
		instruction = code_previous(layout->code, instruction);
	try_windows(layout, instruction, (struct attempt){ PATCH_WINDOW, false });
	layout->history.count = 0;
}

enum patch_tactic layout_take(struct layout *layout, struct instruction *instruction)
{
	take(layout, instruction, RETARGET_DEPTH);
	layout->history.count = 0;
	return tactic_of(layout, instruction);
}

bool layout_redirect(struct layout *layout, const instruction_list *jumps)
{
	return redirect_all(layout, jumps, RETARGET_DEPTH);
}
