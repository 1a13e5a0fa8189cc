/* The events of a libcoreclr, as its table of LTTng tracepoints has them. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "image/image.h"

struct dotnet_event {
	const char *provider, *name; /* such as DotNETRuntime and GCStart_V2 */
	const char *signature;       /* "TYPE, NAME, TYPE, NAME" */
	uint64_t tracepoint;
	uint64_t writer; /* the function that is called with its fields, or 0 */
	bool is_raised;  /* some code calls that */
};

typedef VEC(struct dotnet_event) dotnet_event_list;

struct image_range dotnet_tracepoints(struct image *image);
/* None if the table is missing, or has another layout. The writers are not looked for. */
void dotnet_read_events(struct image *image, struct arena *arena, dotnet_event_list *events);
void dotnet_find_writers(struct image *image, dotnet_event_list *events);
