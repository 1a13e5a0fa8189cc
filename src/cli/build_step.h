/* -h and -G, the steps of a build that dtrace performs. */
#pragma once

#include "trace/trace.h"

struct build_step {
	bool writes_header, writes_object;
	bool is_32_bit;
	const char *output_path; /* NULL for the default */
	char **objects;          /* never changed, and they need not exist */
	size_t object_count;
};

static inline bool is_build_step(const struct build_step *step)
{
	return step->writes_header || step->writes_object;
}

enum step_result {
	STEP_DONE,
	STEP_FAILED,
	STEP_MISUSED /* the flags make no sense together */
};

/* Adapts `request` to compiling a provider file. */
enum step_result build_step_run(const struct build_step *step, struct trace_request *request,
                                struct error *err);
