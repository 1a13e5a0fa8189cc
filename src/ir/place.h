/* Places: where a value is read from or written to. Private to place.c, storage.c and variable.c.
 */
#pragma once

#include "ir/lowering.h"

/* What a node names, with its operands evaluated. */
struct place {
	const struct type *type;
	const struct variable *variable; /* that it is, or is part of; NULL behind a pointer */
	struct item keys[TUPLE_KEYS_MAX];
	/* Its offset in the variable, which is known to lie inside; or else its D pointer. */
	struct ir_value position;
	uint8_t bit_offset, bit_width;
};

/* variable.c: variables that are a scalar or a string, and elements that are. */
struct ir_value variable_read(struct lowering *lowering, const struct place *place);
void variable_write(struct lowering *lowering, const struct place *place, struct ir_value value);
/* Calls a routine for the element of an associative array, with up to three more operands. */
struct ir_value call_array(struct lowering *lowering, enum ir_routine routine,
                           const struct place *place, struct ir_value first, struct ir_value second,
                           struct ir_value third);
struct ir_value variable_pointer(struct lowering *lowering, const struct variable *variable);

/* storage.c: any place. */
struct ir_value place_read(struct lowering *lowering, const struct place *place);
/* Yields the value as the place now holds it. */
struct ir_value place_write(struct lowering *lowering, const struct place *place,
                            struct ir_value value);
/* For a part of an element of an associative array, it leads to a copy. */
struct ir_value place_pointer(struct lowering *lowering, const struct place *place);
/* Threads share globals, and a counter must lose no count. An element of an associative array is
 * added to in one step for speed as well. */
bool place_adds_in_one_step(const struct place *place);
/* Yields the old value. */
struct ir_value place_add(struct lowering *lowering, const struct place *place,
                          struct ir_value amount);

#define NO_VALUE ((struct ir_value){ IR_ABSENT, 0 })
