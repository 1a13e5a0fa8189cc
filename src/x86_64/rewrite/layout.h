/* Decides which instructions run in the pool, and how control gets there.
 *
 * An instruction is *taken* when it no longer runs in place. Control leaves the module through a
 * *door*, a jump written over the first instruction of a *window*, or through a branch that is
 * aimed at the pool. It returns only to instructions that are not taken, and those are never
 * overwritten; that is why any door is correct without the others.
 *
 *     window      [jmp pool.....][vacated.....]
 *     short door  [jmp hop] ... [hop: jmp pool]     the hop lies in padding or vacated bytes
 *     pun         [jmp][next] ... [hop: jmp pool]   the first byte of `next` is the distance
 *     padded pun  [jmp][REX jmp pool] ... [hop]     any of 16 idle prefixes on the next door is
 *     retarget    jcc pool ... [tiny block, intact but never reached] */
#pragma once

#include "x86_64/rewrite/code.h"

enum {
	JUMP_SIZE = 5,
	SHORT_JUMP_SIZE = 2,
	OPCODE_JUMP = 0xe9,
	OPCODE_SHORT_JUMP = 0xeb,
};

struct door {
	uint64_t address;
	uint64_t hop; /* 0 for a long jump */
	bool is_pun;
	bool pads_next; /* a pun, whose distance is a prefix of the long door behind it */
};

struct layout {
	struct code *code;
	struct image_range extent; /* the text, and the spare bytes behind it */
	struct image_range spare;
	const uint8_t *spare_bytes;
	uint8_t *marks; /* one for each byte of the extent */
	bool may_pun;   /* a pun freezes a byte of its neighbor, so set this when all else is placed
	                 */
	VEC(struct mark_change) history;
	instruction_list taken;
	instruction_list retargeted; /* some may have been taken since */
	VEC(struct door) doors;
};

void layout_init(struct layout *layout, struct code *code);
void layout_deinit(struct layout *layout);
/* Keeps a site's instruction from being used as padding. Comes before all taking. */
void layout_reserve(struct layout *layout, const struct instruction *instruction);
/* Takes an instruction if a plain window will do, so that no rarer tactic uses up its room. */
void layout_take_simply(struct layout *layout, struct instruction *instruction);
/* See stays_in_place for those of which only the ways to them lead through the pool. */
enum patch_tactic layout_take(struct layout *layout, struct instruction *instruction);
/* Makes all these jumps, or none, choose their destination in the pool. */
bool layout_redirect(struct layout *layout, const instruction_list *jumps);
/* The bytes at an address of the extent, as the file has them. */
const uint8_t *layout_original(const struct layout *layout, uint64_t address);
bool layout_is_taken(const struct layout *layout, const struct instruction *instruction);
bool layout_has_door(const struct layout *layout, const struct instruction *instruction);
