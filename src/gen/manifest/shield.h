/* A field or an event may have the name of a macro, such as ENOENT or st_mtime. Generated headers
 * set such macros aside while they are read. */
#pragma once

#include "base/buffer.h"
#include "gen/manifest/model.h"

void print_macros_hidden(struct buffer *out, const struct manifest_provider *provider);
void print_macros_restored(struct buffer *out, const struct manifest_provider *provider);
