/* The actions that the front end carries out when their record is consumed: system, freopen,
 * ftruncate and setopt. */
#pragma once

#include "consume/sink.h"
#include "trace/session.h"

struct effects {
	struct session *session;
	struct sink *sink; /* the text sink, which these make and own */
	int output;        /* its descriptor, unless freopen() has given another */
	int reopened;      /* the file of the latest freopen(), or -1 */
};

/* Fails if the script is about to run with a destructive action, and without -w. */
int effects_check_permission(const struct session *session, struct error *err);
/* Says that -w is in force, unless the run is quiet. */
void effects_announce(const struct session *session);

void effects_init(struct effects *effects, struct session *session, int output);
/* Also for a zeroed one. */
void effects_deinit(struct effects *effects);
int effects_perform(struct effects *effects, const struct record *record,
                    const struct action_desc *action, const struct value *values,
                    struct error *err);
