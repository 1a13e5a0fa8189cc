#include "output/flow.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "output/escape.h"

#define FLOW_COLUMN_WIDTH 41
#define INDENT_STEP 2
/* Entries without their returns would make ever longer lines. */
#define INDENT_MAX 2048

static bool is_named(const char *name, const char *word)
{
	const char *dash = strrchr(name, '-');
	return strcmp(dash ? dash + 1 : name, word) == 0;
}

/* 1 into a call, -1 out of one, else 0. Of a firing's records, only the first moves. */
static int direction_of(const struct flow *flow, const struct record *record)
{
	const char *name = probe_names_part(record->names, PROBE_PART_NAME);
	if (record_has_same_firing(record, &flow->previous))
		return 0;
	return is_named(name, "entry") - is_named(name, "return");
}

/* Returns the depth at which the record stands. */
static uint64_t move(struct flow *flow, int32_t tid, int direction)
{
	uint64_t *depth = map_get(&flow->threads, &tid, sizeof tid);
	if (!depth && direction <= 0)
		return 0;
	if (!depth)
		map_put(&flow->threads, &tid, sizeof tid, depth = xcalloc(1, sizeof *depth));
	if (direction >= 0)
		return direction ? (*depth)++ : *depth;
	if (--*depth)
		return *depth;
	map_remove(&flow->threads, &tid, sizeof tid);
	free(depth);
	return 0;
}

static size_t write_name(struct writer *writer, const struct record *record, enum probe_part part)
{
	const char *name = probe_names_part(record->names, part);
	write_escaped(writer, name, strlen(name), ESCAPE_CONTROLS, 0);
	return escaped_length(name, strlen(name), ESCAPE_CONTROLS);
}

void flow_write_header(struct writer *writer)
{
	write_text(writer, "CPU ");
	write_aligned(writer, "FUNCTION", strlen("FUNCTION"), -FLOW_COLUMN_WIDTH);
	write_text(writer, "\n");
}

void flow_write_prefix(struct flow *flow, struct writer *writer, const struct record *record)
{
	static const char *const markers[2][3] = { { " <- ", "| ", " -> " },
		                                   { " <= ", "| ", " => " } };
	int direction = direction_of(flow, record);
	bool is_syscall =
		strcmp(probe_names_part(record->names, PROBE_PART_PROVIDER), "syscall") == 0;
	const char *marker = markers[is_syscall][direction + 1];
	uint64_t depth = move(flow, record->tid, direction);
	size_t length = MIN(INDENT_STEP * depth, INDENT_MAX);
	flow->previous = *record;

	write_integer(writer, record->cpu, false, 3);
	write_repeated(writer, ' ', 1 + length);
	write_text(writer, marker);
	length += strlen(marker) + write_name(writer, record, PROBE_PART_FUNCTION);
	if (!direction) {
		write_text(writer, ":");
		length += 1 + write_name(writer, record, PROBE_PART_NAME);
	}
	write_padding(writer, length, FLOW_COLUMN_WIDTH);
	write_text(writer, " ");
}

void flow_deinit(struct flow *flow)
{
	map_for_each(entry, &flow->threads)
		free(entry->value);
	map_deinit(&flow->threads);
}
