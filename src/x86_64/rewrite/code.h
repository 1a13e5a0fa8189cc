/* A module's machine code, decoded only where somebody asks.
 *
 * The text is cut into regions: one for each unwind entry, and between those, one for each
 * symbol or else for each stretch that a linear sweep finds. A region is decoded whole, and is
 * refused whole if anything in it looks wrong. What leads into a region from elsewhere is found
 * by scanning all bytes for patterns; a find is checked, by decoding its source, only when it
 * stands in the way. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"
#include "patch/site.h"
#include "x86_64/rewrite/instruction.h"

enum {
	FUNCTION_ALIGNMENT = 16
};

struct region {
	struct image_range range;
	const uint8_t *bytes;
	struct instruction *instructions; /* of a flawed region: as far as they go */
	size_t count;
	const char *flaw; /* why it must not be touched, or NULL */
	bool is_bounded;  /* by an unwind entry or a symbol, rather than by a sweep */
	bool is_decoded, is_examined;
};

/* An unwind entry's addresses, or the gap between two. */
struct span {
	struct image_range range;
	bool is_gap;
	struct region *regions; /* NULL until first needed */
	size_t region_count;
};

enum reference_kind {
	REFERENCE_JUMP,
	REFERENCE_CALL,
	REFERENCE_LEA,
	REFERENCE_CONSTANT, /* within an instruction of a file at a fixed address */
	REFERENCE_TABLE,    /* a jump table's entry; the source is what loads the table's address */
	REFERENCE_POINTER,
	REFERENCE_LANDING_PAD,
};

struct reference {
	uint64_t target;
	uint64_t source; /* a byte of the referring instruction; 0 for data */
	enum reference_kind kind;
};

struct code {
	struct image *image;
	struct image_range text; /* from the lowest executable byte to the highest */
	bool is_position_independent, holds_go;
	const char *flaw; /* why nothing may be touched, or NULL */
	struct arena arena;

	VEC(struct span) spans;
	struct region *last_region; /* that was asked for */
	VEC(struct instruction) scratch;
	struct image_range restartable_sequences;

	VEC(struct indexed_reference) references;
	uint32_t *reference_buckets;

	struct map bodies;
	VEC(struct patch_syscall) syscalls;
	bool has_syscalls;
};

typedef VEC(struct instruction *) instruction_list;

/* regions.c */
void code_init(struct code *code, struct image *image);
void code_deinit(struct code *code);
/* They ascend, and cover the code ranges. */
void code_find_spans(struct code *code);
/* Each returns NULL where there is none. Neighbors may lie in other regions. */
struct region *code_region_at(struct code *code, uint64_t address);
struct instruction *code_instruction_holding(struct code *code, uint64_t address);
struct instruction *code_instruction_at(struct code *code, uint64_t address);
struct instruction *code_next(struct code *code, struct instruction *instruction);
struct instruction *code_previous(struct code *code, struct instruction *instruction);
/* Why no sound instruction starts at `address`, or NULL. */
const char *code_flaw_at(struct code *code, uint64_t address);
bool code_is_signal_return(struct code *code, uint64_t address);

/* decode.c */
void region_decode(struct code *code, struct region *region);
struct instruction *region_instruction_holding(const struct region *region, uint64_t address);
struct instruction *region_instruction_at(const struct region *region, uint64_t address);

#define region_for_each(instruction_name, region)                                                  \
	for (struct instruction *instruction_name = (region)->instructions;                        \
	     instruction_name < (region)->instructions + (region)->count; instruction_name++)

static inline const uint8_t *bytes_of(const struct instruction *instruction)
{
	return instruction->region->bytes +
	       (instruction->address - instruction->region->range.start);
}

static inline struct effects effects_of(const struct instruction *instruction)
{
	return instruction_effects(bytes_of(instruction), instruction->length);
}

/* Where an indirect jump or call finds its destination. */
static inline struct operand destination_of(const struct instruction *instruction)
{
	return instruction->traits & IS_THROUGH_THUNK ? in_reg(instruction->thunk_register)
	                                              : effects_of(instruction).operand;
}

/* The address that an instruction other than a branch may be naming, or 0. */
static inline uint64_t code_operand_address(const struct code *code,
                                            const struct instruction *instruction)
{
	bool is_address = instruction->relative_size || !code->is_position_independent;
	return is_address && !is_direct_transfer(instruction) ? instruction->target : 0;
}

/* references.c */
void code_scan(struct code *code);
/* Short jumps are too common a pattern to scan for everywhere. */
void code_scan_around(struct code *code, const struct region *region);

/* Walks the possible references into `range`, in no order; start with the rest zeroed. Jumps
 * within one region may be left out. */
struct reference_walk {
	struct image_range range;
	size_t buckets_done;
	uint32_t next;
};

bool code_next_reference(struct code *code, struct reference_walk *walk, struct reference *out);
/* False only if decoding shows that the pattern was chance. */
bool code_confirms(struct code *code, const struct reference *reference);

/* Judges by the patterns alone, so it decodes nothing. */
bool code_may_be_called(struct code *code, uint64_t address);

/* labels.c: marks the targets of jumps that add an offset to a label's address. */
void region_mark_computed_targets(struct code *code, struct region *region);

/* arrivals.c: how control reaches an instruction. */

/* Its traits, with IS_BRANCHED_TO, IS_POINTED_TO and IS_IMMOVABLE final. */
unsigned code_examine(struct code *code, struct instruction *instruction);
bool code_is_fallen_into(struct code *code, struct instruction *instruction);
/* Control may come to its address in a way that cannot be redirected. */
bool code_is_pinned(struct code *code, struct instruction *instruction);
/* Control may come other than from the instruction before. */
bool code_is_target(struct code *code, struct instruction *instruction);
/* Appends the direct jumps to an examined instruction. */
void code_jumps_to(struct code *code, struct instruction *instruction, instruction_list *jumps);
/* How many bytes behind an instruction are alignment that never runs. */
size_t code_dead_padding(struct code *code, struct instruction *instruction);

/* body.c */

/* All code of one function. */
struct body {
	const char *flaw;      /* why nothing below is known, or NULL */
	const char *exit_flaw; /* why only the exits are not */
	uint64_t address;
	struct instruction *entry;     /* behind any endbr64 */
	struct instruction *last;      /* if control runs on from it into other code */
	VEC(struct image_range) parts; /* the first is the hot one */
	VEC(struct patch_exit) exits;
	instruction_list jumps_to_entry;
	bool has_entry_in_table;
};

const struct body *code_body(struct code *code, const struct image_function *function);
bool body_holds(const struct body *body, uint64_t address);
void code_free_bodies(struct code *code);

/* ifunc.c, offsets.c and syscalls.c: see patch/patch.h. */
const char *code_site_before(struct code *code, struct patch_site *site);
const struct image_function *const *
code_implementations(struct code *code, const struct image_function *ifunc, size_t *count);
const struct patch_syscall *code_syscalls(struct code *code, size_t *count);
