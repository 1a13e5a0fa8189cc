/* What -S and -v say about a compiled script. */
#pragma once

#include <stdio.h>

#include "area/area.h"
#include "trace/script.h"

/* Each clause's optimized IR, as messages. */
void inspect_code(const struct script *script);
/* dtrace's stability report for each source, to the output. */
void inspect_stability(const struct script *script);
/* What -lv adds under a probe's row. `lines` may be NULL. */
void inspect_probe(FILE *out, const struct probe_names *probe, const char *lines);
/* The `lines` for inspect_probe, from what a module says of a probe. Either may be NULL. */
void inspect_describe_arguments(struct buffer *lines, const char *fields,
                                const struct declared_probe *declaration);
