/* Finds the script's probes in a module, in the supervisor, and tells the front end of them. */
#pragma once

#include "provider/provider.h"
#include "trace/session.h"

struct matcher {
	struct session *session;
	bool has_started; /* from then on only a description's first match is reported */
	bool *has_matched, *has_missed; /* by description */
	struct map notices;             /* those already given */
	uint32_t first_undefined;       /* the id at which room ran out, or 0 */
};

struct matched_point {
	struct probe_point point;
	uint32_t id;
	index_list clauses;
	index_list descendant_clauses; /* those that apply in a forked child too */
};

struct module_matches {
	struct arena arena;
	VEC(struct matched_point *) points;
};

/* It lasts as long as the supervisor. */
void matcher_init(struct matcher *matcher, struct session *session);

/* Each text reaches the user once, however many processes give cause. */
void matcher_notice(struct matcher *matcher, const char *text);

void module_matches_init(struct module_matches *matches, struct matcher *matcher,
                         const struct module *module, pid_t pid);
void module_matches_deinit(struct module_matches *matches);
