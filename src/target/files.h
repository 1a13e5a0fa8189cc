/* Finds the ELF files behind a process's code, and opens each once for all processes. */
#pragma once

#include "target/procfs.h"
#include "target/tracee.h"

/* Fills `module`, but for `is_main` and `is_loader`, if this mapping is the code of an ELF file
 * and the rest of that file's code is mapped too. A file that cannot be read is reported. */
bool files_find_module(const struct thread *thread, const struct mappings *mappings,
                       const struct mapping *mapping, struct module *module);

/* Most programs use the same as dscope. A thread passes it to the `rehearse` hook, and whoever
 * finds the file waits for that. */
void files_rehearse_own_libc(struct target *target);

/* For an ELF file that is part of dscope. NULL after a failure. */
struct module_file *files_find_embedded(struct target *target, const uint8_t *bytes, size_t size,
                                        struct error *err);

bool files_module_is_mapped(const struct mappings *mappings, const struct module *module);

/* Once there are many. Every module that is still wanted must be in a space's list. */
void files_close_unused(struct target *target);
