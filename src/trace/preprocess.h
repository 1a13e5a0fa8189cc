/* -C: runs a script through the system's C preprocessor. */
#pragma once

#include "trace/options.h"
#include "trace/trace.h"

/* The output has line markers, and stops just past SOURCE_SIZE_MAX. The preprocessor writes its
 * own complaints to stderr. */
int preprocess(const struct cpp_options *options, const struct script_source *source,
               struct buffer *out, struct error *err);
