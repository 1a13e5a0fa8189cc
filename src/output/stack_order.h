/* A profile's stacks in the order of their frames' names, so that stacks with a common start are
 * neighbours, and the same samples always give the same output. A stack follows those that go on
 * from it. */
#pragma once

#include "output/profile.h"

struct ordered_name {
	char *text;
	const struct profile_frame *frame; /* one of those that have it */
};

struct stack_order {
	VEC(struct ordered_name) names;             /* sorted, and distinct */
	uint32_t *name_of;                          /* by entry */
	VEC(const struct profile_sample *) samples; /* those with a positive value */
};

/* Frames for which `spell` appends the same text count as one. */
void stack_order_init(struct stack_order *order, const struct profile *profile,
                      void (*spell)(const struct profile_frame *frame, struct buffer *out));
void stack_order_deinit(struct stack_order *order);
/* How many outer frames have the same names in both. */
uint32_t stack_order_shared(const struct stack_order *order, const struct profile_sample *left,
                            const struct profile_sample *right);
