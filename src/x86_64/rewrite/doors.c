#include "x86_64/rewrite/doors.h"

enum {
	FIRST_REX = 0x40, /* prefixes that mean nothing to a jump */
	REX_COUNT = 16,
	LONGEST_LEAD_IN = 20, /* from the door of a moved neighbor to the hop in it */
};

/* The dead padding behind an instruction, up to the first byte that is spoken for. */
static size_t free_padding(struct layout *layout, struct instruction *instruction)
{
	size_t size = code_dead_padding(layout->code, instruction), unused = 0;
	while (unused < size && !layout_marks_at(layout, instruction_end(instruction) + unused))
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
		if (!layout_can_move(layout, next, may_move_call) ||
		    code_is_target(layout->code, next))
			return false;
		window->last = next;
	}
	return true;
}

static void open_long_door(struct layout *layout, struct window window)
{
	uint64_t start = window.first->address, end = instruction_end(window.last);
	layout_take_window(layout, window, PATCH_WINDOW);
	layout_mark(layout, start, 1, MARK_DOOR);
	layout_mark(layout, start, JUMP_SIZE, MARK_WRITTEN);
	layout_mark(layout, start, end - start, MARK_VACATED);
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
		run = (layout_marks_at(layout, at) & mask) == wanted ? run + 1 : 0;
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
			holds_site |= layout_marks_at(layout, at) & (MARK_RESERVED | MARK_TACTIC);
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
		    !layout_can_move(layout, window.first, false) ||
		    (window.first->traits & IS_FILLER) ||
		    !grow(layout, &window, earliest + JUMP_SIZE - start, false))
			continue;
		struct checkpoint before = layout_checkpoint(layout);
		open_long_door(layout, window);
		hop = hop_in_vacated(layout, reach);
		if (!hop)
			layout_roll_back(layout, before);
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
	bool is_known = original && !(layout_marks_at(layout, next) & MARK_WRITTEN);
	uint8_t distance = is_known ? *original : 0;
	vec_for_each(door, &layout->doors)
		if (door->address == next) {
			is_known = !door->is_pun;
			distance = door->hop ? OPCODE_SHORT_JUMP : OPCODE_JUMP;
		}
	if (!is_known)
		return (struct image_range){ 0 };
	layout_mark(layout, next, 1, MARK_WRITTEN);
	uint64_t hop = next + 1 + (int8_t)distance;
	return (struct image_range){ hop, hop + 1 };
}

bool door_lead_to_hop(struct layout *layout, struct window window, struct door door,
                      struct image_range reach, enum patch_tactic tactic)
{
	layout_take_window(layout, window, tactic);
	layout_mark(layout, door.address, 1, MARK_DOOR);
	layout_mark(layout, door.address, door.is_pun ? 1 : SHORT_JUMP_SIZE, MARK_WRITTEN);
	door.hop = reach.start < reach.end ? make_hop(layout, window.first, reach, tactic) : 0;
	if (!door.hop)
		return false;
	layout_mark(layout, door.hop, JUMP_SIZE, MARK_WRITTEN);
	vec_push(&layout->doors, door);
	return true;
}

static bool open_short_door(struct layout *layout, struct window window, enum patch_tactic tactic)
{
	struct checkpoint before = layout_checkpoint(layout);
	struct door door = { window.first->address, .is_pun = tactic == PATCH_PUN };
	struct image_range reach =
		door.is_pun ? pun_reach(layout, door.address + 1) : hop_reach(door.address);
	if (door_lead_to_hop(layout, window, door, reach, tactic))
		return true;
	layout_roll_back(layout, before);
	return false;
}

/* Makes a long door on an instruction, or finds one, and claims a sixth byte for it. */
static bool widen_door(struct layout *layout, struct instruction *instruction)
{
	struct window window = { instruction, instruction };
	if (layout_can_move(layout, instruction, false) && grow(layout, &window, JUMP_SIZE, false))
		open_long_door(layout, window);
	if (!layout_has_door(layout, instruction) ||
	    !(layout_marks_at(layout, instruction->address) & MARK_VACATED))
		return false;
	uint64_t sixth = instruction->address + JUMP_SIZE;
	struct instruction *behind = code_instruction_at(layout->code, sixth);
	if (layout_can_move(layout, behind, false) && !code_is_target(layout->code, behind) &&
	    (layout_marks_at(layout, sixth - 1) & MARK_VACATED)) {
		layout_take_window(layout, (struct window){ behind, behind }, PATCH_WINDOW);
		layout_mark(layout, sixth, behind->length, MARK_VACATED);
	}
	if ((layout_marks_at(layout, sixth) & (MARK_VACATED | MARK_WRITTEN)) != MARK_VACATED)
		return false;
	layout_mark(layout, sixth, 1, MARK_WRITTEN);
	return true;
}

static bool open_padded_pun(struct layout *layout, struct window window, struct instruction *next)
{
	struct checkpoint before = layout_checkpoint(layout);
	struct door door = { window.first->address, .is_pun = true, .pads_next = true };
	uint64_t nearest = door.address + SHORT_JUMP_SIZE + FIRST_REX;
	if (next && widen_door(layout, next) &&
	    door_lead_to_hop(layout, window, door,
	                     (struct image_range){ nearest, nearest + REX_COUNT }, PATCH_PUN))
		return true;
	layout_roll_back(layout, before);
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
		struct checkpoint before = layout_checkpoint(layout);
		if (layout_can_move(layout, next, false) &&
		    open_door(layout, (struct window){ next, next },
		              (struct attempt){ door, false }) &&
		    layout_can_move(layout, window.first, false) &&
		    open_short_door(layout, window, PATCH_PUN))
			return true;
		layout_roll_back(layout, before);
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

bool door_try_windows(struct layout *layout, struct instruction *instruction,
                      struct attempt attempt)
{
	if (!layout_can_move(layout, instruction, attempt.may_move_call))
		return false;
	for (struct window window = { instruction, instruction };;) {
		bool is_target = code_is_target(layout->code, window.first);
		struct instruction *previous =
			is_target ? NULL : code_previous(layout->code, window.first);
		if (previous && layout_is_taken(layout, previous)) {
			layout_take_window(layout, window, layout_tactic_of(layout, previous));
			return true;
		}
		if (open_door(layout, window, attempt))
			return true;
		if (!previous || !layout_can_move(layout, previous, false) ||
		    instruction->address - window.first->address >= JUMP_SIZE)
			return false;
		window.first = previous;
	}
}
