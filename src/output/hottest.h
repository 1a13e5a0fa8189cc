/* The report of `dscope profile`: the hottest functions, and the time in each module. */
#pragma once

#include "output/profile.h"

/* For a profile whose values count samples, and that has some. */
void hottest_describe(const struct profile *profile, struct buffer *out);
