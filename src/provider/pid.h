/* What the two halves of the pid provider share: pid.c has functions, offsets.c instructions. */
#pragma once

#include "provider/provider.h"

/* A site with the arguments of an entry. `function` may be NULL. */
struct probe_site pid_site_at(struct image *image, const struct image_function *function,
                              uint64_t address);

/* Whether a description asks for instructions too. */
bool offsets_are_wanted(const struct probe_description *description);
/* Reports the instructions whose offsets match the pattern, under the function's name. */
void offsets_find_points(const struct module_search *search, const struct image_function *function,
                         const char *name, const char *pattern);
/* For the function "-", whose probes are named by their addresses in the file. */
void offsets_find_address(const struct module_search *search, const char *name);
