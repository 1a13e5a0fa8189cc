/* The types of probes' arguments: the fixed probes' own, and those that adapters declare. */
#pragma once

#include "provider/arguments.h"

/* Over all the probes that the description may match. */
enum argument_type signature_argument_type(const struct probe_description *description,
                                           unsigned index);
/* As D spells it. NULL past the last argument, and for a probe that declares no types. Free it. */
char *signature_type_name(const struct probe_names *probe, unsigned index);
