/* Chooses among the tactics for taking an instruction, the cheapest first. */
#include "x86_64/rewrite/layout.h"

#include <string.h>

#include "x86_64/rewrite/doors.h"

enum {
	RETARGET_DEPTH = 3
};

static bool take(struct layout *layout, struct instruction *instruction, int depth);

static bool redirect(struct layout *layout, struct instruction *jump, int depth)
{
	if (jump->relative_size != 4 || layout_is_taken(layout, jump))
		return take(layout, jump, depth);
	if (code_examine(layout->code, jump) & IS_IMMOVABLE)
		return false;
	if (!(layout_marks_at(layout, jump->address) & MARK_RETARGETED)) {
		layout_mark(layout, jump->address, 1, MARK_RETARGETED);
		vec_push(&layout->retargeted, jump);
	}
	return true;
}

static bool redirect_all(struct layout *layout, const instruction_list *jumps, int depth)
{
	struct checkpoint before = layout_checkpoint(layout);
	for (size_t i = 0; i < jumps->count; i++)
		if (!redirect(layout, jumps->items[i], depth)) {
			layout_roll_back(layout, before);
			return false;
		}
	return true;
}

/* Takes an instruction without writing over it, by taking every way to it. */
static bool divert(struct layout *layout, struct instruction *instruction, int depth)
{
	struct code *code = layout->code;
	if (depth == 0 || code_is_pinned(code, instruction) ||
	    (!stays_in_place(instruction) && !layout_can_move(layout, instruction, true)))
		return false;
	struct checkpoint before = layout_checkpoint(layout);
	struct instruction *previous =
		code_is_fallen_into(code, instruction) ? code_previous(code, instruction) : NULL;
	instruction_list jumps = { 0 };
	code_jumps_to(code, instruction, &jumps);
	bool is_done = (!previous || take(layout, previous, depth - 1)) &&
	               redirect_all(layout, &jumps, depth - 1);
	if (!is_done)
		layout_roll_back(layout, before);
	else if (!layout_is_taken(layout, instruction))
		layout_take_window(layout, (struct window){ instruction, instruction },
		                   previous && !jumps.count ? layout_tactic_of(layout, previous)
		                                            : PATCH_RETARGET);
	vec_deinit(&jumps);
	return is_done;
}

static bool try_doors(struct layout *layout, struct instruction *instruction, bool may_move_call)
{
	/* Go may preempt a thread at a hop, and would walk its stack by the wrong frame size. */
	enum patch_tactic last = layout->code->holds_go ? PATCH_WINDOW : PATCH_HOP_NEIGHBOR;
	for (enum patch_tactic door = PATCH_WINDOW; door <= last; door++)
		if (door_try_windows(layout, instruction, (struct attempt){ door, may_move_call }))
			return true;
	return false;
}

/* Where branches enter a block of Go's that only calls morestack, perhaps after a nop; or NULL. */
static struct instruction *find_stack_growth(struct layout *layout, struct instruction *call)
{
	static const char name[] = "runtime.morestack";
	struct code *code = layout->code;
	if (!code->holds_go || !layout_can_move(layout, call, true) || call->flow != FLOW_CALL)
		return NULL;
	const struct image_function *callee = image_function_at(code->image, call->target);
	if (!callee || !callee->name_count || strncmp(callee->names[0], name, sizeof name - 1))
		return NULL;
	if (code_examine(code, call) & IS_BRANCHED_TO)
		return call;
	struct instruction *nop = code_previous(code, call);
	return layout_can_move(layout, nop, false) && (nop->traits & IS_FILLER) &&
	                       (nop->traits & IS_BRANCHED_TO)
	               ? nop
	               : NULL;
}

/* A Go function may end with that block and a short jump back to its start. Nothing falls into the
 * block, and Go never preempts it, so the call's place can hold the jump's hop. */
static bool hop_over_stack_growth(struct layout *layout, struct instruction *jump, int depth)
{
	if (depth == 0 || jump->flow != FLOW_JUMP || !layout_can_move(layout, jump, false))
		return false;
	struct instruction *call = code_previous(layout->code, jump);
	struct instruction *first = find_stack_growth(layout, call);
	if (!first)
		return false;
	struct checkpoint before = layout_checkpoint(layout);
	instruction_list jumps = { 0 };
	code_jumps_to(layout->code, first, &jumps);
	bool is_done = redirect_all(layout, &jumps, depth - 1);
	vec_deinit(&jumps);
	if (is_done) {
		layout_take_window(layout, (struct window){ first, call }, PATCH_RETARGET);
		layout_mark(layout, call->address, call->length, MARK_VACATED);
		is_done = door_lead_to_hop(layout, (struct window){ jump, jump },
		                           (struct door){ .address = jump->address },
		                           (struct image_range){ call->address, call->address + 1 },
		                           PATCH_HOP_NEIGHBOR);
	}
	if (!is_done)
		layout_roll_back(layout, before);
	return is_done;
}

/* A moved call comes late, because its return is mispredicted. */
static bool take(struct layout *layout, struct instruction *instruction, int depth)
{
	return layout_is_taken(layout, instruction) || try_doors(layout, instruction, false) ||
	       divert(layout, instruction, depth) || try_doors(layout, instruction, true) ||
	       hop_over_stack_growth(layout, instruction, depth) ||
	       (layout->may_pun &&
	        door_try_windows(layout, instruction, (struct attempt){ PATCH_PUN, false }));
}

void layout_take_simply(struct layout *layout, struct instruction *instruction)
{
	if (stays_in_place(instruction) && !code_is_target(layout->code, instruction))
		instruction = code_previous(layout->code, instruction);
	door_try_windows(layout, instruction, (struct attempt){ PATCH_WINDOW, false });
	layout->history.count = 0;
}

enum patch_tactic layout_take(struct layout *layout, struct instruction *instruction)
{
	take(layout, instruction, RETARGET_DEPTH);
	layout->history.count = 0;
	return layout_tactic_of(layout, instruction);
}

bool layout_redirect(struct layout *layout, const instruction_list *jumps)
{
	return redirect_all(layout, jumps, RETARGET_DEPTH);
}
