/* What the files of CPython's reader share. */
#pragma once

#include "abi/python_frames.h"
#include "runtime/interpreters/reader.h"

#pragma GCC visibility push(hidden)

#define FIELD(type, bytes, offset) (*(const type *)((const char *)(bytes) + (offset)))

/* Up to here frames are objects, and each has a call of the evaluator to itself. */
#define LAST_WITH_FRAME_OBJECTS 10

#define CODE_HEAD_SIZE 208

/* The code object that was read last in this firing. Recursion comes back to it. */
struct python_code {
	uint64_t address;
	uint64_t type; /* that of code objects, as far as is known */
	uint64_t file; /* the string whose text is in the stack's `file` */
	uint32_t text;
	bool has_text;
	uint64_t head[CODE_HEAD_SIZE / 8];
};

struct python_place {
	uint32_t text, line;
};

struct python_reader {
	struct mixed_stack *stack;
	const struct python_frames *python;
	const struct python_offsets *at;
	struct python_code code;
	uint64_t state;  /* the address of the one that is being read */
	uint32_t native; /* from here on the next call of the evaluator is looked for */
	uint32_t pending_count;
	struct python_place pending[STACK_FRAMES_MAX]; /* frames that await their native one */
	bool holds_activation[STACK_FRAMES_MAX];       /* for each native frame, up to 3.10 */
};

void python_read_frames(struct mixed_stack *stack, const struct python_frames *python);

/* python_code.c */
/* False if that is no code object. */
bool python_load_code(struct python_reader *reader, uint64_t address);
/* Of the loaded code, and the instruction that is so many bytes into it. */
bool python_find_place(struct python_reader *reader, int64_t offset, struct python_place *place);

/* python_frames.c. `state` is a copy of the start of the thread state at `address`. */
void python_read_thread(struct python_reader *reader, uint64_t address, const void *state);
/* After the last of those. */
void python_place_frame_objects(struct python_reader *reader);

#pragma GCC visibility pop
