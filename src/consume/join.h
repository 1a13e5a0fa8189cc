/* The totals of some aggregations, joined by key. A row's values are worked out when they are
 * asked for, since they take several times the room of its totals. */
#pragma once

#include "consume/internal.h"
#include "consume/radix.h"

struct join {
	struct table table;
	struct consumer *consumer;
	const uint32_t *aggregations;
	struct ranked_row *rows;
	uint64_t *absent; /* a row of zeros, long enough for any column */
	/* Of the row that was last asked for. */
	struct value *keys;
	const int64_t **cells;
	int64_t *results;
	struct arena arena;
};

/* How many rows ahead to fetch, where they are not visited in the order of their places. */
#define JOIN_READ_AHEAD 8

static inline const struct row_set *join_set(const struct join *join, size_t column)
{
	return &join->consumer->totals[join->aggregations[column]].rows;
}

static inline struct total_row *join_row(const struct join *join, const struct ranked_row *row)
{
	return row_at(join_set(join, row->column), row->place);
}

/* table.c. A cell is good until the next call for its column. */
const int64_t *join_cell(const struct join *join, const struct ranked_row *row, size_t column);
/* Fills in the first `count` of join->keys. */
void join_keys(const struct join *join, const struct ranked_row *row, size_t count);

/* order.c: puts the rows in rising order. */
void join_sort(struct join *join, bool by_key);
