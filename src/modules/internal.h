/* What the files of this folder share. */
#pragma once

#include <errno.h>

#include "modules/modules.h"

/* Yields -1. */
#define refuse(err, code, ...) (error_format(err, NULL, 0, __VA_ARGS__), errno = (code), -1)

/* 0 where the process has no memory. */
static inline uint64_t modules_word(const struct modules *modules, uint64_t address)
{
	uint64_t word;
	return origin_peek(&modules->process, address, &word, sizeof word) ? word : 0;
}

static inline bool module_holds(const struct loaded_module *module, uint64_t address)
{
	return image_range_holds(image_extent(module->image), address - module->bias);
}

/* modules.c: NULL for none. */
struct loaded_module *modules_at(const struct modules *modules, uint64_t address);

/* loader.c: the loader's records. Both lists are empty in a process without a loader. */
struct link {
	uint64_t record, bias, dynamic_section;
};

struct loader_state {
	VEC(struct link) links;     /* in the order of loading */
	VEC(uint64_t) global_scope; /* of records */
};

void loader_state_init(struct loader_state *state, const struct modules *modules);
void loader_state_deinit(struct loader_state *state);

/* lookup.c: the first module of the global scope that exports the name, or NULL. */
const struct loaded_module *modules_find_global(const struct modules *modules, const char *name,
                                                struct image_definition *out);

/* ifunc.c and thread_local.c: where a definition of that kind is in the process. */
int ifunc_resolve(const struct modules *modules, const struct loaded_module *module,
                  const struct image_definition *ifunc, uint64_t *address, struct error *err);
int thread_local_resolve(const struct modules *modules, const struct loaded_module *module,
                         const struct image_definition *variable, uint64_t *address,
                         struct error *err);
