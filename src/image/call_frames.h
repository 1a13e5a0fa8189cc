/* DWARF's call frame information: for each address of a function, where its caller's registers
 * are. Columns are DWARF's numbers for registers. */
#pragma once

#include "base/cursor.h"
#include "base/vec.h"
#include "image/image.h"

/* From the psABI of the one machine whose files image_create accepts. */
enum {
	FRAME_POINTER_COLUMN = 6,
	STACK_POINTER_COLUMN = 7,
	RETURN_ADDRESS_COLUMN = 16,
	COLUMN_COUNT,
	RETURN_ADDRESS_SIZE = 8
};

enum column_rule {
	COLUMN_UNCHANGED,
	COLUMN_UNDEFINED,
	COLUMN_AT_OFFSET,   /* from the frame address */
	COLUMN_IN_REGISTER, /* that of another column */
	COLUMN_AT_REGISTER, /* at an offset from that */
	COLUMN_OTHER
};

struct column {
	uint8_t rule, base;
	int32_t offset;
};

/* The forms that compilers, linkers and assembly are known to use. */
enum frame_address_form {
	ADDRESS_SUM,    /* base + offset */
	ADDRESS_LOADED, /* the word at base + index * 8 + offset, plus `extra` */
	ADDRESS_IN_PLT, /* base + offset, and a word more from byte `extra` of each entry on */
	ADDRESS_OTHER
};

struct frame_address {
	uint8_t form, base, index; /* COLUMN_COUNT for no index */
	int32_t offset, extra;
};

struct call_frame {
	struct frame_address address;
	struct column columns[COLUMN_COUNT];
};

/* An FDE with its CIE. It borrows from the image. */
struct frame_program {
	struct image_range range;
	struct cursor first_rules, rules;
	uint32_t code_alignment;
	int32_t data_alignment;
	bool is_signal_frame;
};

typedef VEC(struct frame_program) frame_program_list;

/* Those of .eh_frame, and of .debug_frame for other functions; ascending, and they may overlap. */
void image_list_frame_programs(struct image *image, frame_program_list *programs);

/* The frame holds for `range`. Returns whether to go on. */
typedef bool call_frame_visitor(void *context, struct image_range range,
                                const struct call_frame *frame);

/* In ascending order, without gaps. False if it ends early, at a rule that is not understood. */
bool frame_program_run(const struct frame_program *program, call_frame_visitor *visit,
                       void *context);
