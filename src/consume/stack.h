/* Stacks and symbols with their names, as an output format gets them. */
#pragma once

#include <stddef.h>

#include "abi/stack.h"
#include "names/names.h"

/* What stands for the module of code that only a perf map names. */
#define GENERATED_MODULE "[generated]"

struct frame {
	struct frame_name name;
	const char *text; /* as dtrace shows it in that kind of value; not escaped */
};

/* A symbol has one frame. */
struct stack {
	size_t count;
	enum stack_cut cut;
	const struct frame *frames[]; /* innermost first */
};
