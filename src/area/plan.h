/* Decides where everything in the area lies. */
#pragma once

#include "area/area.h"

struct area_plan {
	struct layout layout;
	uint32_t lanes;
	bool is_cramped; /* `ulimit -v` has made the lanes fewer */
	size_t fixed_size, lane_size, code_size;
	size_t gs_offset, stack_size; /* the stack is at the lane's start */
};

int area_plan_make(const struct program_desc *program, const struct area_limits *limits,
                   struct area_plan *plan, struct error *err);
