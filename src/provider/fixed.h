/* The probes that belong to no module: dtrace:::, proc:::, syscall:::, tick-N and profile-N. */
#pragma once

#include "area/area.h"
#include "lang/tree.h"

enum fixed_kind {
	FIXED_BEGIN,
	FIXED_END,
	FIXED_ERROR,
	FIXED_PROC,
	FIXED_SYSCALL_ENTRY,
	FIXED_SYSCALL_RETURN,
	FIXED_TICK,
	FIXED_PROFILE,
};

struct fixed_probe {
	struct probe_names names;
	enum fixed_kind kind;
	/* A system call's row of syscall_action, a process_event_kind, or an interval in ns. */
	int64_t number;
};

typedef void fixed_visitor(void *context, const struct fixed_probe *probe);

/* All but the timed ones, always in the same order, starting with BEGIN, END and ERROR. */
void fixed_visit_all(fixed_visitor *visit, void *context);
/* A tick-N or profile-N exists once a description names it. */
bool fixed_make_timed(const struct probe_description *description, struct fixed_probe *out);
bool fixed_matches(const struct fixed_probe *probe, const struct probe_description *description);
bool fixed_needs_process(const struct fixed_probe *probe);
