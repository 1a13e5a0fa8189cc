/* What the consumer hands to an output format: checked values, in the tracer's own memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "area/area.h"
#include "consume/stack.h"
#include "consume/table_options.h"

struct value {
	struct value_type type; /* probe names have been looked up, and are strings */
	int64_t integer;        /* extended as its type says */
	const char *text;       /* not NUL-terminated */
	size_t length;
	const struct stack *stack; /* of a stack or a symbol; the latter has `text` too */
};

struct record {
	uint64_t time;
	uint32_t cpu, clause;
	uint32_t probe;
	const struct probe_names *names;
	int32_t pid, tid;
	bool is_private; /* no target can have written it */
};

/* A thread's firings never have the same time. */
static inline bool record_has_same_firing(const struct record *left, const struct record *right)
{
	return left->time == right->time && left->tid == right->tid && left->probe == right->probe;
}

struct table_row {
	const struct value *keys;
	const int64_t *const *cells; /* for each column its result, or its buckets' counts */
};

struct column {
	const struct aggregation_desc *desc;
	int64_t divisor;              /* from normalize(); the cells are not divided yet */
	size_t bucket_count;          /* 0 unless it is a histogram */
	const int64_t *bucket_values; /* see consume/statistics.h */
	bool is_zoomed;
	uint32_t clearings; /* how often clear() or trunc() has emptied it */
};

static inline int64_t column_divide(const struct column *column, int64_t value)
{
	if (column->divisor == 1) /* as most are, and a division is slow */
		return value;
	return column->divisor == -1 ? (int64_t)(0 - (uint64_t)value) : value / column->divisor;
}

/* The rows of one or more aggregations, joined by key and sorted. */
struct table {
	size_t row_count, key_count, column_count;
	const struct column *columns;
	/* What it returns is good until the next call; the keys' texts and stacks, as long as the
	 * table. */
	struct table_row (*row)(const struct table *table, size_t index);
	struct table_options options;
};

struct text_room {
	char *start, *end;
};

struct sink {
	void (*record_begin)(struct sink *sink, const struct record *record);
	void (*action)(struct sink *sink, const struct action_desc *action,
	               const struct value *values);
	/* `printa` is NULL for an aggregation that is left over at the end of the run. */
	void (*table)(struct sink *sink, const struct action_desc *printa,
	              const struct table *table);
	void (*record_end)(struct sink *sink);
	void (*run_end)(struct sink *sink); /* before the tables that are left over */
	void (*flush)(struct sink *sink);
	int error; /* the errno of the first write that failed */
	/* Optional. If a record of printf calls would show as their text alone, `lend` returns room
	 * for such text, and else no room. `keep` takes it back, filled up to `end` with whole
	 * records. */
	struct text_room (*lend)(struct sink *sink);
	void (*keep)(struct sink *sink, const char *end);
};
