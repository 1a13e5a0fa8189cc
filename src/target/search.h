/* Finds the running processes that were not named: the descendants of those that were, and under
 * takes_all the user's own that match. It attaches to one at a time, since each stands still until
 * it has been served. */
#pragma once

#include "target/tracee.h"

struct search *search_create(struct target *target);

/* The children, of any depth, that traced processes already have are to be attached to. */
void search_want_descendants(struct search *search);

/* Attaches to at most one process. Returns the milliseconds until it is next due, or -1. */
int search_advance(struct search *search);
/* Whether all that existed at the start have been considered. */
bool search_has_caught_up(const struct search *search);

/* Passes the modules of the user's own processes to the `matches` hook, and attaches to none. */
void search_inspect_all(struct search *search);
