/* The modules of a running process, and their symbols, for `dscope modules`, `dscope lookup` and
 * libdscope. The process is only read, and never stopped.
 *
 * A failure sets errno too, to the value that is nearest to its cause. */
#pragma once

#include "base/arena.h"
#include "image/linking.h"
#include "target/origin.h"

struct loaded_module {
	const char *path;
	const char *build_id; /* in hexadecimal; NULL for none */
	struct image *image;
	uint64_t bias;
	struct image_range text; /* unrelocated */
	uint64_t link_map;       /* the loader's record of it, or 0 */
	bool is_vdso;
};

typedef VEC(struct loaded_module *) module_list;

/* A zeroed one is empty. */
struct modules {
	struct origin_process process;
	bool is_open, is_caller;
	module_list list;            /* in the order of loading, the program first */
	module_list global_scope;    /* in the order of dlsym's search */
	VEC(const char *) omissions; /* a sentence on each file that could not be read */
	struct arena arena;
};

/* `pid` is 0 for the caller. `modules` is zeroed before, and needs modules_deinit in any case. */
int modules_read(struct modules *modules, pid_t pid, struct error *err);
void modules_deinit(struct modules *modules);

struct location {
	uint64_t address;
	const struct loaded_module *module;
	const char *symbol; /* NULL if none covers the address */
	uint64_t offset;    /* from the symbol, or without one the unrelocated address */
};

/* NAME or MODULE`NAME. */
int modules_find_name(const struct modules *modules, const char *name, struct location *out,
                      struct error *err);
int modules_find_address(const struct modules *modules, uint64_t address, struct location *out,
                         struct error *err);
