/* Which system call instructions of a module have to be bracketed. */
#pragma once

#include "abi/engine.h"
#include "patch/patch.h"

/* Adds a hook to the rows of the calls that it concerns. */
void syscall_add_hook(struct syscall_action *actions, enum syscall_hook hook);

typedef void syscall_site_visitor(void *context, enum patch_site_kind kind,
                                  const struct patch_syscall *syscall, bool is_probed);

void syscall_visit_sites(struct patch_module *module, const struct syscall_action *actions,
                         syscall_site_visitor *visit, void *context);
