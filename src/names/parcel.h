/* The depot as the front end reads it: a log of parcels, some of which come with a descriptor. */
#pragma once

#include "base/cursor.h"
#include "names/depot.h"
#include "names/map_file.h"

enum parcel_kind {
	PARCEL_FILE,       /* the module's name, its path, and then a descriptor or an extract */
	PARCEL_DEBUG_FILE, /* the same, of the file that came before with that number */
	PARCEL_LOST_FILE,  /* the same, with the reason in place of both */
	PARCEL_FOLDER,     /* a descriptor of a /tmp that is not ours */
	PARCEL_PROCESS,
};

struct parcel {
	enum parcel_kind kind;
	bool has_descriptor;
	uint64_t number;
	size_t size; /* of what follows it in the log */
	union {
		struct file_version version; /* of a file that comes as a descriptor */
		struct {
			uint64_t parent;
			struct map_origin origin;
		};
	};
};

/* The contents last until depot_destroy. `fd` is the caller's, or -1. */
bool depot_take(struct depot *depot, struct parcel *parcel, struct cursor *contents, int *fd);
