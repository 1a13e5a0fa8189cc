/* Has the dynamic loader map an object that is in memory, which is how tracers learn of it. */
#pragma once

#include <sys/stat.h>

#include "lib/object.h"

/* A zeroed one is not loaded. */
struct loaded_object {
	void *handle;
	uintptr_t base;
	int fd; /* stays open, for debuggers that come later */
	struct stat file;
};

int loader_load(const struct object *object, const char *provider, struct loaded_object *loaded,
                struct failure *failure);
void loader_unload(struct loaded_object *loaded);
