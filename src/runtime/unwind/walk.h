/* The native frames of the firing thread, innermost first, without those of our own code:
 *
 *     struct walk walk;
 *     for (walk_begin(&walk, context); walk_next(&walk);)
 *             ... walk.word, walk.pc, walk.sp ...
 *
 * Every walk ends, whatever the stack holds, and none raises a fault. One is under way at a time.
 */
#pragma once

#include "abi/stack.h"
#include "abi/unwind.h"
#include "runtime/guest.h"

#pragma GCC visibility push(hidden)

struct walk {
	uint64_t word;      /* abi/stack.h */
	uint64_t pc;        /* a return address, unless the word is exact */
	uint64_t sp;        /* the frame reaches from here up to the next one's */
	enum stack_cut cut; /* once walk_next has said no: whether that was the bottom */

	/* The rest is the walker's own. */
	struct context *context;
	struct walk_memory *memory;
	const struct known_pc *known; /* for `pc`; NULL before the first frame */
	uint64_t version;
	uint32_t steps_left, switches_left;
	uint32_t lost, unread; /* UREG_BIT masks; for the latter `registers` has an address */
	bool is_exact;
	uint64_t readable, readable_size, readable_bias; /* memory that needs no check */
	uint64_t registers[UREG_SP + 1];
};

void walk_begin(struct walk *walk, struct context *context);
bool walk_next(struct walk *walk);
/* One of the first UREGS_KEPT, as the present frame has it. False if it is lost. */
bool walk_register(struct walk *walk, enum ureg index, uint64_t *value);
/* Any word of the program. One near the present frame costs no system call. */
bool walk_read(struct walk *walk, uint64_t address, uint64_t *value);

/* Completes the value at `cursor`, whose `count` frames lie at cursor + 1, with its marks. Returns
 * its end. */
uint64_t *stack_finish(uint64_t *cursor, uint64_t count, enum stack_cut cut);

#pragma GCC visibility pop
