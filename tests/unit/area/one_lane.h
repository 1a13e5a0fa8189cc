/* For tests that start inside a firing, on lane 0 of a fresh area. */
#pragma once

#include "area/guest.h"

#define DYNVARSIZE 65536
#define SCRATCHSIZE 1024
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static struct area *area;

static inline int set_up(void **state)
{
	static const struct program_desc program = { .strsize = STRSIZE,
		                                     .globals_size = STRING_SIZE(STRSIZE),
		                                     .thread_size = 8,
		                                     .needs = NEED_GLOBAL_ARRAYS |
		                                              NEED_THREAD_ARRAYS |
		                                              NEED_PROBE_TEXT };
	area = new_area(&program, (struct area_limits){ .dynvarsize = DYNVARSIZE,
	                                                .scratchsize = SCRATCHSIZE });
	enter_lane(area, 0, false);
	begin_firing(1);
	return 0;
}

static inline int tear_down(void **state)
{
	area_destroy(area);
	return 0;
}
