/* Tells the user what the script's descriptions have matched. */
#pragma once

#include "trace/session.h"

/* Refuses a script that names a kernel probe, or that needs a process and has none. */
int verdict_on_providers(const struct session *session, struct error *err);
/* Once the processes are armed: refuses a description that matches nothing, unless that is
 * allowed, and otherwise gives the counts, or for -l the list. */
int verdict_on_matches(struct session *session, struct error *err);
/* Names each description that was allowed to match nothing, and that has not matched since. */
void verdict_at_exit(const struct session *session);
