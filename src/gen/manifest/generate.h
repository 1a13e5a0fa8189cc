/* `dscope gen`: from an ETW event manifest to D and C. */
#pragma once

#include <stdbool.h>

#include "gen/manifest/files.h"

/* A message begins with "LINE: ". */
int manifest_generate(const struct buffer *document, bool lttng, struct generated_files *files,
                      struct error *err);
int manifest_generate_into(const char *directory, const char *path, bool lttng, struct error *err);
