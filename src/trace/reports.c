#include "trace/reports.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/cursor.h"
#include "base/shared_memory.h"

enum {
	LOG_SIZE = 1 << 29,
	RESERVE = 1 << 16,
	STRINGS = 6
};

struct report_log {
	size_t size;
	char bytes[];
};

int reports_init(struct reports *reports, struct error *err)
{
	size_t mapped = LOG_SIZE;
	void *log = shared_memory_reserve(&mapped);
	if (!log)
		return error_set_errno(err, errno,
		                       "cannot map the supervisor's log (see `ulimit -v`)");
	*reports = (struct reports){ .log = log, .mapped = mapped };
	return 0;
}

void reports_deinit(struct reports *reports)
{
	if (reports->log)
		munmap(reports->log, reports->mapped);
}

/* An entry is the report, followed by its strings. */
static const char **string_field(struct report *report, int index)
{
	const char **fields[STRINGS] = {
		&report->names.provider, &report->names.module, &report->names.function,
		&report->names.name,     &report->tag,          &report->text
	};
	return fields[index];
}

bool reports_post(struct reports *reports, const struct report *report)
{
	struct report_log *log = reports->log;
	struct report entry = *report;
	size_t end = log->size + sizeof entry;
	size_t limit = reports->mapped - sizeof *log - (report->kind >= REPORT_READY ? 0 : RESERVE);
	for (int i = 0; i < STRINGS; i++) {
		const char *text = *string_field(&entry, i) ? *string_field(&entry, i) : "";
		size_t size = strlen(text) + 1;
		if (end + size > limit)
			return false;
		memcpy(log->bytes + end, text, size);
		end += size;
	}
	memcpy(log->bytes + log->size, &entry, sizeof entry);
	__atomic_store_n(&log->size, end, __ATOMIC_RELEASE);
	return true;
}

bool reports_next(struct reports *reports, struct report *report)
{
	size_t size = __atomic_load_n(&reports->log->size, __ATOMIC_ACQUIRE);
	struct cursor cursor =
		cursor_over(reports->log->bytes + reports->read, size - reports->read);
	const void *entry = cursor_take(&cursor, sizeof *report);
	if (!entry)
		return false;
	memcpy(report, entry, sizeof *report);
	for (int i = 0; i < STRINGS; i++)
		*string_field(report, i) = cursor_string(&cursor);
	reports->read = size - cursor.left;
	return true;
}
