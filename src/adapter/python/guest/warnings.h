/* Limits that show only as the program runs. Each is told once in a trace. */
#pragma once

#include <stdbool.h>

enum warning {
	WARNING_OTHER_EVALUATOR,
	WARNING_NO_TOOL_ID,
	WARNING_AUDIT_REFUSES,
	WARNING_MANY_TRACERS,
	WARNING_GREENLETS
};

void warn(enum warning warning);
bool has_warned(enum warning warning);
