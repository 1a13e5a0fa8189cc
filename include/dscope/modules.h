/* The modules of a process, and their symbols. Link with -ldscope.
 *
 * A dscope_modules is the list as it was when it was created: create another after dlopen or
 * dlclose. One thread at a time may use it, and no signal handler: a profiler collects addresses in
 * its handler, and names them later. All that the functions return lives as long as the list. */
#ifndef DSCOPE_MODULES_H
#define DSCOPE_MODULES_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "error.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct dscope_modules dscope_modules;
typedef struct dscope_module dscope_module;

/* `pid` is 0 for the calling process. Another one is read without being stopped, which takes the
 * right to trace it. The list keeps a close-on-exec descriptor for each module. */
dscope_modules *dscope_modules_create(pid_t pid, dscope_error **error);
/* Accepts NULL. */
void dscope_modules_destroy(dscope_modules *modules);

size_t dscope_modules_count(const dscope_modules *modules);
/* In the order of loading, the program first. NULL after the last. */
const dscope_module *dscope_modules_get(const dscope_modules *modules, size_t index);

/* The path that the file has, or last had; "linux-vdso.so.1" for the vDSO. */
const char *dscope_module_name(const dscope_module *module);
/* What to add to an address in the file, such as nm prints, to get the one in the process. */
uint64_t dscope_module_relocation(const dscope_module *module);
/* Of the .text section, or without section headers of the executable segments. Unrelocated. */
uint64_t dscope_module_text_start(const dscope_module *module);
uint64_t dscope_module_text_size(const dscope_module *module);
/* In hexadecimal; "" if it has none. */
const char *dscope_module_build_id(const dscope_module *module);

/* What dlsym(RTLD_DEFAULT, name) gives in the process; failing that, a symbol of a library that was
 * loaded with RTLD_LOCAL, or a local one. "MODULE`NAME" searches only that module. The error's code
 * is ENOENT if there is no such symbol. */
int dscope_modules_find_name(dscope_modules *modules, const char *name, uint64_t *address,
                             dscope_error **error);

/* The module that holds the address. `*symbol` becomes the name of the function or variable that
 * covers it, and `*offset` the distance from its start. If none does, they become NULL and the
 * unrelocated address. Either pointer may be NULL. The error's code is ENOENT outside all modules.
 */
const dscope_module *dscope_modules_find_address(dscope_modules *modules, uint64_t address,
                                                 const char **symbol, uint64_t *offset,
                                                 dscope_error **error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
