/* Finds the places in a module where probes can fire, and plans the jumps that make them fire.
 * Nothing here touches a process. Addresses are the file's own until a plan is linked.
 *
 *     module                         pool
 *     f:  jmp ------------------->   stub
 *         (vacated)                  the moved instructions
 *         rest of f  <-------------  jmp
 *
 * System call instructions and return addresses stay where they are. */
#pragma once

#include "patch/site.h"

/* What is known about one image's code. It grows as questions are asked, serves any number of
 * plans, owns the arrays that it returns, and borrows the image. Creating one costs nothing. */
struct patch_module;

struct patch_module *patch_module_create(struct image *image);
void patch_module_destroy(struct patch_module *module);

/* Ascending; none for a function that never returns. Fails, with the bare reason, if the
 * function's code is not understood. */
int patch_module_exits(struct patch_module *module, const struct image_function *function,
                       const struct patch_exit **exits, size_t *count, struct error *err);
/* The function's code without its cold parts. This and the next two fail likewise. */
int patch_module_extent(struct patch_module *module, const struct image_function *function,
                        struct image_range *out, struct error *err);
/* The instruction that holds an address. */
int patch_module_instruction(struct patch_module *module, uint64_t address, struct image_range *out,
                             struct error *err);
/* Takes a site with an instruction's address and its function, if any, and makes it one that fires
 * whenever that instruction runs. The address becomes 0 for padding, which never does. */
int patch_module_site_before(struct patch_module *module, struct patch_site *site,
                             struct error *err);
/* The functions that an IFUNC's resolver can return. They may be nameless, and other IFUNCs may
 * share them. Those in other modules, such as the vDSO, are not among them. */
const struct image_function *const *patch_module_implementations(struct patch_module *module,
                                                                 const struct image_function *ifunc,
                                                                 size_t *count);
/* Every system call instruction, ascending. */
const struct patch_syscall *patch_module_syscalls(struct patch_module *module, size_t *count);

struct patch_plan;

/* Plans ALL sites of a module, and sets the `tactic` and `failure` of each. Appends to `pool`,
 * whose size is final on return. The plan borrows `pool`, and keeps nothing else. */
struct patch_plan *patch_plan_create(struct patch_module *module, struct patch_site *sites,
                                     size_t site_count, struct buffer *pool,
                                     patch_stub_writer *write_stub, void *context);
void patch_plan_destroy(struct patch_plan *plan);
const char *patch_tactic_name(enum patch_tactic tactic);

enum {
	PATCH_WRITE_MAX = 8
};

struct patch_write {
	uint64_t address; /* in the process */
	uint8_t size;
	uint8_t bytes[PATCH_WRITE_MAX], original[PATCH_WRITE_MAX];
};

/* Fixes the pool's bytes, in place, and the writes for one process. It may be called again for
 * another. Fails if the pool is out of a jump's reach. */
int patch_plan_link(struct patch_plan *plan, uint64_t load_bias, uint64_t pool_address,
                    struct error *err);
/* As last linked. With the pool in place and threads moved by patch_plan_to_pool, every prefix of
 * the list is a correct program; undo it in reverse. No two writes overlap, and one depends only
 * on earlier ones within 256 bytes. */
const struct patch_write *patch_plan_writes(const struct patch_plan *plan, size_t *count);

/* The maps take the file's own addresses and offsets in the pool, so that they hold for every
 * process. Each returns false if it has no entry. */

/* Before the writes: where a thread that stands at `address` must go on. */
bool patch_plan_to_pool(const struct patch_plan *plan, uint64_t address, size_t *pool_offset);
struct address_pair {
	uint64_t from, to;
};

/* All that patch_plan_to_pool knows, ascending. */
const struct address_pair *patch_plan_moved(const struct patch_plan *plan, size_t *count);
/* Before undoing them: where a thread must go on that stands between a short jump and the pool. */
bool patch_plan_hop_to_pool(const struct patch_plan *plan, uint64_t address, size_t *pool_offset);
/* The instruction for which the one at `pool_offset` stands, with all registers the program's
 * own; the first of a stub counts. While the writes are in place, a thread that was shown
 * `address` for a fault must resume at `pool_offset`. */
bool patch_plan_to_original(const struct patch_plan *plan, size_t pool_offset, uint64_t *address);
