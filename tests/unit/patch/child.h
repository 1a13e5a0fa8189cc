/* Applies plans, with stubs that count, to a real process. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"
#include "patch/patch.h"

struct module {
	struct image *image;
	struct patch_module *code;
	struct patch_plan *plan;
	VEC(struct patch_site) sites;
	struct buffer pool; /* starts with a counter for each site */
	uint64_t bias, pool_address;
	bool is_silent; /* its stubs are empty */
	size_t shared_places;
};

struct child {
	pid_t pid;
	int memory;
	VEC(struct module) modules; /* the program first */
	int status;
	bool counts_syscalls;
	uint64_t syscalls;   /* those of the first thread, as ptrace saw them */
	uint64_t last_fault; /* the PC of its last SIGSEGV */
};

/* Runs a command up to its entry point. Its output goes to the file "output". */
void child_start(struct child *child, const char *const *argv);
struct module *child_program(struct child *child);
void child_run_to(struct child *child, uint64_t address);
void child_step(struct child *child);
uint64_t child_pc(const struct child *child);
/* Runs it to its end, and reads the counters. */
void child_finish(struct child *child);
void child_deinit(struct child *child);

void module_deinit(struct module *module);
void module_add_function(struct module *module, const struct image_function *function);
/* All entries, exits, USDT sites and system calls. */
void module_add_everything(struct module *module);
void module_add_syscalls(struct module *module);
void module_plan(struct module *module);
/* Plans, maps the pool, moves the thread, and makes the first `limit` writes. Returns how many
 * there are. */
size_t module_apply(struct child *child, struct module *module, size_t limit);
void module_undo(struct child *child, struct module *module);
/* Fills with int3 what is left of each site's instruction. */
void module_poison_vacated(struct child *child, struct module *module);

uint64_t module_firings(const struct module *module, const struct patch_site *site);
/* Over all sites of a kind, of one function unless that is NULL. */
uint64_t module_total(const struct module *module, enum patch_site_kind kind,
                      const struct image_function *function);
