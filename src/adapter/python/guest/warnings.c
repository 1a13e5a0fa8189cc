#include "adapter/python/guest/warnings.h"

#include "adapter/python/guest/cpython.h"

static const char *const texts[] = {
	[WARNING_OTHER_EVALUATOR] = "Python's calls may go unseen: a debugger or compiler has "
				    "replaced the frame evaluator",
	[WARNING_NO_TOOL_ID] = "Python's calls, lines and exceptions go unseen: sys.monitoring has "
			       "no free tool id",
	[WARNING_AUDIT_REFUSES] = "Python's events go unseen: an audit hook refuses tracing",
	[WARNING_MANY_TRACERS] =
		"Python's lines and exceptions go unseen: the program has too many kinds of tracer",
	[WARNING_GREENLETS] =
		"Python recursed so deep that it got a new stack, on which greenlets cannot switch",
};

bool has_warned(enum warning warning)
{
	return settings.warnings_given >> warning & 1;
}

void warn(enum warning warning)
{
	if (has_warned(warning))
		return;
	settings.warnings_given |= 1U << warning;
	guest_warn(texts[warning]);
}
