#include "x86_64/rewrite/marks.h"

struct mark_change {
	uint32_t offset;
	uint8_t old;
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

unsigned layout_marks_at(const struct layout *layout, uint64_t address)
{
	struct image_range text = layout->extent;
	return image_range_holds(text, address) ? layout->marks[address - text.start]
	                                        : MARK_WRITTEN;
}

void layout_mark(struct layout *layout, uint64_t start, size_t size, unsigned marks)
{
	for (uint32_t offset = start - layout->code->text.start; size; size--, offset++) {
		vec_push(&layout->history, { offset, layout->marks[offset] });
		layout->marks[offset] |= marks;
	}
}

struct checkpoint layout_checkpoint(const struct layout *layout)
{
	return (struct checkpoint){ layout->history.count, layout->taken.count,
		                    layout->retargeted.count, layout->doors.count };
}

void layout_roll_back(struct layout *layout, struct checkpoint to)
{
	while (layout->history.count > to.history) {
		struct mark_change change = layout->history.items[--layout->history.count];
		layout->marks[change.offset] = change.old;
	}
	layout->taken.count = to.taken;
	layout->retargeted.count = to.retargeted;
	layout->doors.count = to.doors;
}

enum patch_tactic layout_tactic_of(const struct layout *layout,
                                   const struct instruction *instruction)
{
	return layout_marks_at(layout, instruction->address) & MARK_TACTIC;
}

bool layout_is_taken(const struct layout *layout, const struct instruction *instruction)
{
	return layout_tactic_of(layout, instruction) != PATCH_FAILED;
}

bool layout_has_door(const struct layout *layout, const struct instruction *instruction)
{
	return layout_marks_at(layout, instruction->address) & MARK_DOOR;
}

void layout_reserve(struct layout *layout, const struct instruction *instruction)
{
	layout_mark(layout, instruction->address, instruction->length, MARK_RESERVED);
}

bool layout_can_move(struct layout *layout, struct instruction *instruction, bool may_move_call)
{
	if (!instruction || (code_examine(layout->code, instruction) & IS_IMMOVABLE) ||
	    (is_call(instruction) && !may_move_call) || layout_is_taken(layout, instruction))
		return false;
	for (size_t i = 0; i < instruction->length; i++)
		if (layout_marks_at(layout, instruction->address + i) & MARK_WRITTEN)
			return false;
	/* Without an unwind entry, unwinders know a signal frame by these very bytes. */
	return !code_is_signal_return(layout->code, instruction->address) ||
	       image_unwind_entry_at(layout->code->image, instruction->address);
}

void layout_take_window(struct layout *layout, struct window window, enum patch_tactic tactic)
{
	for (struct instruction *at = window.first;; at = code_next(layout->code, at)) {
		layout_mark(layout, at->address, 1,
		            is_call(window.last) ? PATCH_MOVED_CALL : tactic);
		vec_push(&layout->taken, at);
		if (at == window.last)
			break;
	}
}
