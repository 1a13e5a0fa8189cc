/* Applies a module's plan to a process. The pool's mapping holds:
 *
 *   | journal header | trampolines | journal | step buffers |
 */
#pragma once

#include "target/tracee.h"

/* With an empty arming, for the planner to fill. */
struct pool *pool_create(void);
void pool_release(struct pool *pool);

/* All threads of the space are held. `mappings` may be out of date; the pool is added to them. */
int pool_apply(struct space *space, const struct mapped_module *mapped, struct mappings *mappings,
               struct error *err);
/* False while the loader has yet to map the module's data over its placeholder. */
bool pool_has_semaphores_mapped(const struct space *space, const struct mapped_module *mapped,
                                struct mappings *mappings);
void pool_raise_semaphores(const struct space *space, const struct mapped_module *mapped);
/* False once the module has been unmapped, even if the same file is there again. */
bool pool_is_in_place(const struct space *space, const struct mapped_module *mapped);
/* For a module that is gone. */
void pool_unmap(struct space *space, const struct pool *pool);

/* The module whose pool holds `pc`, or NULL. */
const struct mapped_module *pool_owner(const struct space *space, uint64_t pc);
/* Each changes `pc` and returns true if it applies: where a thread between a short jump and the
 * pool goes on, and which instruction one in the pool stands for. */
bool pool_skip_hop(const struct space *space, uint64_t *pc);
bool pool_to_original(const struct space *space, uint64_t *pc);
