/* Gathers a script's stack-keyed aggregations into a profile, and passes all else on. */
#pragma once

#include "consume/sink.h"
#include "output/profile.h"

bool aggregation_has_stack(const struct aggregation_desc *desc);
/* Whether it has a stack, and values that can be added up. */
bool aggregation_is_profile(const struct aggregation_desc *desc);

/* Gives the profile a measure for each such aggregation. All three are borrowed. */
struct sink *profile_sink_create(struct profile *profile, const struct program_desc *program,
                                 struct sink *rest);
void profile_sink_destroy(struct sink *sink);
