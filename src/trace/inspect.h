/* What -S and -v say about a compiled script. */
#pragma once

#include <stdio.h>

#include "area/area.h"
#include "trace/script.h"

/* Each clause's optimized IR, as messages. */
void inspect_code(const struct script *script);
/* dtrace's stability report for each source, to the output. */
void inspect_stability(const struct script *script);
/* What -lv adds under a probe's row. `fields` may be NULL. */
void inspect_probe(FILE *out, const struct probe_names *probe, const char *fields);
