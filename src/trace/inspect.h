/* What -S and -v say about a compiled script. */
#pragma once

#include "trace/script.h"

/* Each clause's optimized IR, as messages. */
void inspect_code(const struct script *script);
/* dtrace's stability report for each source, to the output. */
void inspect_stability(const struct script *script);
