/* The names that DTrace's libraries define. They are looked up only when a script uses one that it
 * has not declared itself. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* D text that declares a name, or a tag such as "struct in_addr"; or NULL. */
const char *predefined_declaration(const char *name);
/* The names that have a declaration; NULL past the last. */
const char *predefined_name_at(size_t index);
bool predefined_constant(const char *name, int64_t *value);
