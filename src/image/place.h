/* What a person would call an address of a file. */
#pragma once

#include "image/image.h"

struct image_place {
	/* Mangled, and valid as long as the image. NULL if no symbol covers the address. */
	const char *name;
	/* Of the function; without a name, of the unwind entry, and without that too 0. */
	uint64_t function;
	uint64_t part; /* where the function's body or cold part begins */
	bool is_plt;   /* `name` is that of the function that the entry leads to */
};

struct image_place image_place_of(struct image *image, uint64_t address);
