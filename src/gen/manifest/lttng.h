/* What --lttng adds to a provider's C. The header learns nothing of LTTng but, for each event, a
 * pointer to the word that says whether it listens. */
#pragma once

#include "base/buffer.h"
#include "gen/manifest/model.h"

/* These follow PROVIDER_EVENT: that pointer, and the function that fires the tracepoint. The
 * function takes a pointer to the event's record, or 0 if the event has no fields. */
#define LTTNG_STATE_SUFFIX "_lttng_state"
#define LTTNG_FIRE_SUFFIX "_lttng"

/* Follows PROVIDER. No provider's own header can have such a name. */
#define LTTNG_HEADER_SUFFIX "-lttng.h"

/* The tracepoint provider's header, which only the provider's source includes. */
void lttng_print_header(struct buffer *out, const struct manifest_provider *provider);
/* The end of the provider's source, which defines each event's pointer and function. */
void lttng_print_source(struct buffer *out, const struct manifest_provider *provider);
