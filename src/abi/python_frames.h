/* What the Python adapter tells the reader of CPython's frames. */
#pragma once

#include "abi/interpreter.h"

#define PYTHON_EVALUATOR_PARTS 4

struct python_code_range {
	uint64_t start, end;
};

/* In bytes. Those that a version lacks are 0. */
struct python_offsets {
	uint16_t interpreter_list; /* in the runtime's state; the main interpreter comes next */
	uint16_t interpreter_next, interpreter_threads;
	uint16_t thread_id, thread_frame, thread_activation;
	uint16_t thread_stack_top; /* of the memory for frames; its limit comes next */
	/* An activation is a record on the native stack, for one call of the evaluator. */
	uint16_t thread_first_activation; /* which runs nothing */
	uint16_t activation_frame, activation_previous;
	uint16_t frame_previous, frame_code, frame_instruction, frame_owner;
	uint16_t code_file, code_name, code_first_line, code_lines;
	uint16_t code_first_traceable, code_instructions;
	uint16_t ascii_text, wide_text;
};

struct python_frames {
	uint32_t minor;
	struct python_offsets at;
	uint64_t runtime, code_type; /* _PyRuntime and PyCode_Type */
	struct python_code_range module;
	struct python_code_range evaluator[PYTHON_EVALUATOR_PARTS]; /* its body, then cold parts */
};

_Static_assert(sizeof(struct python_frames) <= INTERPRETER_LAYOUT_WORDS * sizeof(uint64_t),
               "it must fit its row");
