/* What the reader of Ruby's frames learns from the adapter. */
#pragma once

#include <stdbool.h>

#include "abi/interpreter.h"
#include "abi/tag.h"

/* What differs between Ruby's versions. The reader knows the rest. */
struct ruby_layout {
	uint16_t control_frame_size;
	uint16_t running_context; /* in a Ractor: that of the thread which last took its lock */
	uint16_t line_table;      /* in an instruction sequence's body */
	uint16_t last_operator;   /* the IDs up to this one are their own serial numbers */
	bool has_length_in_flags; /* an embedded string */
	/* Since 3.4 a backtrace shows a rescue or ensure clause as its method, and names a method
	 * with its owner. */
	bool merges_clauses;
	uint16_t attached_object; /* in a singleton class; 0 if owners are not named */
};

struct ruby_interpreter {
	struct ruby_layout layout;
	uint64_t loop_start, loop_size; /* rb_vm_exec */
	uint64_t symbols;               /* ruby_global_symbols */
	struct tag_source context;      /* ruby_current_ec */
};

_Static_assert(sizeof(struct ruby_interpreter) <= INTERPRETER_LAYOUT_WORDS * sizeof(uint64_t),
               "it must fit its row");
