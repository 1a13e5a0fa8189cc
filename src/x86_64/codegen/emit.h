/* Turns an IR function into machine code. */
#pragma once

#include "base/arena.h"
#include "ir/ir.h"
#include "x86_64/codegen/code.h"

struct linkage {
	uint32_t routines[IR_ROUTINE_COUNT]; /* offsets in the buffer */
	int32_t parking; /* a private slot of the thread, to hold RSP while it changes stacks */
};

/* Appends the function's literals and its code. `used_arguments` is left 0. */
struct firing_code emit_function(struct buffer *out, const struct ir_function *function,
                                 const struct linkage *linkage);

/* Makes a snippet of what comes before the function's first return; a branch to what follows, which
 * can only be the call of IR_ROUTINE_GUARDED, is an exit. NULL if that code is not fit for one. */
const struct snippet *emit_snippet(const struct ir_function *function, struct arena *arena);
