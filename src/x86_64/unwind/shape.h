/* What a function has done to the stack so far, as its instructions tell. */
#pragma once

#include "abi/unwind.h"
#include "base/cursor.h"

#define DEPTH_UNKNOWN INT32_MIN

struct frame_shape {
	/* How far the stack pointer and the frame pointer are below the frame address. */
	int32_t stack_depth, frame_depth;
	struct register_place kept[UREGS_KEPT], return_address;
	uint16_t is_bottom;
};

/* At a function's first instruction. */
struct frame_shape shape_at_entry(void);
/* Applies the instruction at the start of `code`. A call is taken to have returned. */
void shape_advance(struct frame_shape *shape, struct cursor code);
struct unwind_rule shape_rule(const struct frame_shape *shape);
