/* What a layout has done with each byte of the text so far, and how to take that back. */
#pragma once

#include "x86_64/rewrite/layout.h"

enum mark {
	MARK_TACTIC = 7, /* of a taken instruction; else PATCH_FAILED */
	MARK_DOOR = 1 << 3,
	MARK_RETARGETED = 1 << 4,
	MARK_WRITTEN = 1 << 5,
	MARK_VACATED = 1 << 6, /* behind a long door */
	MARK_RESERVED = 1 << 7,
};

/* A state to go back to, when a tactic fails half way. */
struct checkpoint {
	size_t history, taken, retargeted, doors;
};

struct window {
	struct instruction *first, *last;
};

unsigned layout_marks_at(const struct layout *layout, uint64_t address);
void layout_mark(struct layout *layout, uint64_t start, size_t size, unsigned marks);
struct checkpoint layout_checkpoint(const struct layout *layout);
void layout_roll_back(struct layout *layout, struct checkpoint to);
enum patch_tactic layout_tactic_of(const struct layout *layout,
                                   const struct instruction *instruction);
/* False for NULL, and for an instruction that is taken already. */
bool layout_can_move(struct layout *layout, struct instruction *instruction, bool may_move_call);
void layout_take_window(struct layout *layout, struct window window, enum patch_tactic tactic);
