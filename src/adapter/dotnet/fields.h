/* The parameters of an event's writer. */
#pragma once

#include "adapter/dotnet/events.h"
#include "x86_64/engine/location.h"

struct dotnet_fields {
	size_t count;
	bool is_partial;
	struct parameter_form parameters[PROBE_ARGS_MAX];
	const char *declarations; /* "uint32_t Count, uint32_t Depth" */
};

/* The leading ones, up to the first whose type is unknown, or that no argument is left for. */
struct dotnet_fields dotnet_read_fields(struct image *image, struct arena *arena,
                                        const struct dotnet_event *event);
