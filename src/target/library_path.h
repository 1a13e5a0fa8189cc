/* Where the loader would look for a library, in dscope's own environment. */
#pragma once

#include "base/buffer.h"
#include "image/image.h"

struct library_search {
	struct image *program;
	/* Gets each place in turn, until it returns true. */
	bool (*try)(void *context, const char *path);
	void *context;
	struct buffer cache; /* the loader's, once it is needed */
};

/* `user` is the program or library that names it. */
void library_search_run(struct library_search *search, struct image *user, const char *name);
void library_search_deinit(struct library_search *search);
