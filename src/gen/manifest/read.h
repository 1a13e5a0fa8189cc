/* Turns the XML of an ETW manifest into the model. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "gen/manifest/model.h"

/* `manifest` starts zeroed, and its arena needs freeing whatever the result. A message begins with
 * "LINE: ". */
int manifest_read(const struct buffer *document, struct manifest *manifest, struct error *err);
