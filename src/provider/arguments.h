/* The types of probes' arguments, as args[] has them. */
#pragma once

#include "area/area.h"
#include "lang/argument_type.h"
#include "lang/tree.h"

/* Over all the probes that the description may match, in any process. */
enum argument_type description_argument_type(const struct probe_description *description,
                                             unsigned index);
/* As D spells it. NULL past the last argument, and for a probe that declares no types. */
const char *probe_argument_type_name(const struct probe_names *probe, unsigned index);
