/* Finds room for the jumps that lead out of a module: windows, hops and puns (see layout.h). */
#pragma once

#include "x86_64/rewrite/marks.h"

/* What kind of window to look for. */
struct attempt {
	enum patch_tactic door; /* PATCH_WINDOW, PATCH_PUN, or where a short door's hop lies */
	bool may_move_call;
};

/* Tries the windows that hold `instruction`, the latest first. */
bool door_try_windows(struct layout *layout, struct instruction *instruction,
                      struct attempt attempt);
/* Opens a short door whose hop starts within `reach`. The caller rolls back if this fails. */
bool door_lead_to_hop(struct layout *layout, struct window window, struct door door,
                      struct image_range reach, enum patch_tactic tactic);
