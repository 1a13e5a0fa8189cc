/* What the two halves of Ruby's reader share: ruby.c walks the frames, ruby_names.c names them. */
#pragma once

#include "abi/ruby_frames.h"
#include "runtime/interpreters/reader.h"

#pragma GCC visibility push(hidden)

struct ruby_reader {
	struct mixed_stack *stack;
	const struct ruby_interpreter *ruby;
};

/* The words at and below a frame's environment pointer. */
struct ruby_environment {
	uint64_t method_entry; /* or what stands in for it */
	uint64_t parent;       /* unless it is local */
	uint64_t flags;
};

struct ruby_place {
	uint32_t text, line;
};

/* Both give FRAME_TEXT_LOST for what cannot be read just now. `method_entry` is 0 for code that is
 * in no method, and where owners are not named. */
struct ruby_place ruby_name_code(const struct ruby_reader *reader, uint64_t sequence, uint64_t pc,
                                 uint64_t method_entry);
struct ruby_place ruby_name_c_method(const struct ruby_reader *reader, uint64_t method_entry);
/* Whether both can be read, and the method's code is not that sequence. */
bool ruby_is_other_code(const struct ruby_reader *reader, uint64_t method_entry, uint64_t sequence);

void ruby_read_frames(struct mixed_stack *stack, const struct ruby_interpreter *ruby);

#pragma GCC visibility pop
