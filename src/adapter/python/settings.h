/* What the tracer half writes into the guest's `settings` before the guest runs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define FIRST_WITH_MONITORING 12 /* the minor version that brought sys.monitoring */

struct python_settings {
	uint32_t minor, micro;
	uint64_t main_stack_size;
	bool needs_lines; /* finding one takes time in proportion to the function's length */

	/* The guest's own, which each trace starts anew. */
	uint32_t warnings_given, running_setters, threads_tried;
};

/* Whether a warmed-up `x[i]` calls `__getitem__` behind the frame evaluator's back. */
static inline bool inlines_subscripts(uint32_t minor, uint32_t micro)
{
	return minor == 11 && micro < 5;
}

/* The results of the guest's hook_running_program(). */
enum python_attach {
	PYTHON_HOOKED = 1,
	PYTHON_HAS_OTHER_EVALUATOR,
	PYTHON_HAS_UNKNOWN_LAYOUT
};
