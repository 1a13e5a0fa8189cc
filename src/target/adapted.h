/* Puts an adapter's guest half into a process, where it is one more module. It stays for good. */
#pragma once

#include "target/tracee.h"

/* The module that stands for the host's guest, under the host's name. */
struct module adapted_guest_module(const struct module *host);
/* Sets the guest's bias: that of a copy which an earlier trace has left, or of a new one. */
int adapted_map(struct thread *thread, struct adaptation *adaptation, struct error *err);
/* Resolves the guest's imports. Until then its hooks do nothing. */
int adapted_link(const struct space *space, const struct module *host, struct error *err);
/* 0 if there is none. */
uint64_t adapted_find_import(const struct space *space, const struct module *host,
                             const char *name);
/* Returns as an injection does. */
int64_t adapted_call(struct thread *thread, const struct module *host, const char *function,
                     uint64_t argument);
/* Passes on the text at that address of a guest. */
void adapted_warn(const struct thread *thread, uint64_t address);
