/* The types that one ELF file declares for its static probes. */
#pragma once

#include "base/vec.h"
#include "image/image.h"
#include "lang/note.h"

typedef VEC(struct static_probe) static_probe_list;

struct module_types *module_types_create(struct image *image);
void module_types_destroy(struct module_types *types);

/* A sentence on the first note that was passed over, or NULL. */
const char *module_types_flaw(const struct module_types *types);
struct note *const *module_types_notes(const struct module_types *types, size_t *count);
/* Adds the probe once for each declaration that it has, or once without any. */
void module_types_find(const struct module_types *types, const struct image_usdt *probe,
                       static_probe_list *found);
