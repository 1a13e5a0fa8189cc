/* What the files of this folder share. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "image/call_frames.h"
#include "x86_64/unwind/table.h"

#define WORD 8

/* A table that is being made. */
struct rows {
	struct image *image;
	uint64_t base;
	VEC(struct unwind_row) rows;
	VEC(struct unwind_rule) rules;
	struct map numbers; /* of rules */
	struct arena arena;
	uint64_t inference_left; /* bytes of code */
};

/* table.c. The rule holds from `address` on, and takes the place of any that began there or later.
 */
void rows_add(struct rows *rows, uint64_t address, const struct unwind_rule *rule);

/* Go describes the functions at the bottom of its stacks like any other. */
bool is_go_bottom(struct image *image, uint64_t address);

/* rule.c */
/* Lost, if the offset is out of a place's reach. */
struct register_place place_in_memory(enum place_kind kind, int32_t offset);
struct unwind_rule rule_for_frame(const struct call_frame *frame, bool is_signal_frame);

/* infer.c: for code that has no call frame information. */
void rows_infer(struct rows *rows, struct image_range gap);
