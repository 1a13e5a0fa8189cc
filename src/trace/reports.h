/* What the supervisor tells the front end. It is a log in memory that only the two share, so that
 * the supervisor never waits for a front end that is stopped or stuck behind a pager. */
#pragma once

#include "trace/catalog.h"

enum report_kind {
	REPORT_PROBE, /* it has the next id, and the text is its fields */
	REPORT_MATCH,
	REPORT_MISS, /* why a description has found nothing in a module */
	REPORT_NOTICE,
	REPORT_TAGS,   /* a module has user tags */
	REPORT_KILLED, /* a process has crashed, or one that was named has died of a signal */
	REPORT_READY,  /* the commands are armed, and wait for ORDER_START */
	REPORT_ENDED,  /* the processes are gone */
	REPORT_FAILED, /* with the reason */
};

struct report {
	enum report_kind kind;
	struct probe_names names;
	struct catalog_match match;
	int signal;
	const char *tag, *text;
};

struct reports {
	struct report_log *log;
	size_t mapped, read;
};

/* Before the fork. */
int reports_init(struct reports *reports, struct error *err);
void reports_deinit(struct reports *reports);

/* False if the log is full. The last three kinds always fit. */
bool reports_post(struct reports *reports, const struct report *report);
/* The strings last until reports_deinit. */
bool reports_next(struct reports *reports, struct report *report);
