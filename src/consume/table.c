/* Joins the totals of aggregations by key, and hands them to the sink as a table. */
#include <sys/param.h>

#include "base/heap.h"
#include "consume/join.h"
#include "consume/statistics.h"

const int64_t *join_cell(const struct join *join, const struct ranked_row *row, size_t column)
{
	struct total_row *found = join_row(join, row);
	if (column != row->column)
		found = row_set_find(join_set(join, column), row_key(found));
	const uint64_t *total = found ? row_total(found) : join->absent;
	if (join->table.columns[column].bucket_count)
		return (const int64_t *)total + 1;
	join->results[column] = row_result(join->table.columns[column].desc->function, total);
	return &join->results[column];
}

void join_keys(const struct join *join, const struct ranked_row *row, size_t count)
{
	const struct value_type *types = join->table.columns[row->column].desc->keys;
	struct cursor key = key_cursor(row_key(join_row(join, row)));
	for (size_t i = 0; i < count; i++)
		key_take(join->consumer, &key, types[i], &join->keys[i]);
}

static struct table_row read_row(const struct table *table, size_t index)
{
	const struct join *join = (const struct join *)table;
	if (index + JOIN_READ_AHEAD < table->row_count)
		__builtin_prefetch(join_row(join, &join->rows[index + JOIN_READ_AHEAD]));
	join_keys(join, &join->rows[index], table->key_count);
	for (size_t column = 0; column < table->column_count; column++)
		join->cells[column] = join_cell(join, &join->rows[index], column);
	return (struct table_row){ join->keys, join->cells };
}

static bool is_in_earlier_column(const struct join *join, size_t column,
                                 const struct total_row *row)
{
	while (column--)
		if (row_set_find(join_set(join, column), row_key(row)))
			return true;
	return false;
}

static void list_rows(struct join *join)
{
	struct table *table = &join->table;
	size_t most = 0;
	for (size_t column = 0; column < table->column_count; column++)
		most += join_set(join, column)->count;
	join->rows = xrealloc(NULL, most, sizeof *join->rows);
	heap_prefer_huge_pages_for(join->rows);
	for (size_t column = 0; column < table->column_count; column++) {
		const struct row_set *set = join_set(join, column);
		row_set_for_each(row, set)
			if (!is_in_earlier_column(join, column, row))
				join->rows[table->row_count++] =
					(struct ranked_row){ .place = row_place(set, row),
					                     .column = column };
	}
}

static struct column column_of(struct join *join, uint32_t aggregation)
{
	const struct consumer *consumer = join->consumer;
	const struct aggregation_desc *desc = &consumer->program->aggregations[aggregation];
	size_t count = aggregation_buckets(desc);
	int64_t *values = arena_alloc(&join->arena, count * sizeof *values);
	bucket_values(desc, values);
	return (struct column){ desc,
		                consumer->totals[aggregation].divisor,
		                count,
		                values,
		                consumer->options.tables->zoomed,
		                consumer->totals[aggregation].clearings };
}

static void join_init(struct join *join, struct consumer *consumer, const uint32_t *aggregations,
                      size_t count)
{
	*join = (struct join){ .consumer = consumer, .aggregations = aggregations };
	struct column *columns = arena_alloc(&join->arena, count * sizeof *columns);
	size_t words = 0;
	for (size_t i = 0; i < count; i++) {
		columns[i] = column_of(join, aggregations[i]);
		words = MAX(words, aggregation_words(columns[i].desc));
	}
	join->table = (struct table){
		.key_count = consumer->program->aggregations[*aggregations].key_count,
		.column_count = count,
		.columns = columns,
		.row = read_row,
		.options = *consumer->options.tables,
	};
	join->absent = arena_alloc(&join->arena, words * sizeof *join->absent);
	join->keys = arena_alloc(&join->arena, join->table.key_count * sizeof *join->keys);
	join->cells = arena_alloc(&join->arena, count * sizeof *join->cells);
	join->results = arena_alloc(&join->arena, count * sizeof *join->results);
	list_rows(join);
}

static void reverse(struct ranked_row *rows, size_t count)
{
	for (size_t i = 0; i < count / 2; i++) {
		struct ranked_row first = rows[i];
		rows[i] = rows[count - 1 - i];
		rows[count - 1 - i] = first;
	}
}

void table_print(struct consumer *consumer, const struct action_desc *printa,
                 const uint32_t *aggregations, size_t count)
{
	struct join join;
	join_init(&join, consumer, aggregations, count);
	join_sort(&join, join.table.options.by_key);
	if (join.table.options.reversed)
		reverse(join.rows, join.table.row_count);
	for (size_t i = 0; i < count; i++)
		consumer->totals[aggregations[i]].printed = true;
	consumer->options.sink->table(consumer->options.sink, printa, &join.table);
	free(join.rows);
	arena_deinit(&join.arena);
}

struct ranked_row *table_rank(struct consumer *consumer, uint32_t aggregation)
{
	struct join join;
	join_init(&join, consumer, &aggregation, 1);
	join_sort(&join, false);
	arena_deinit(&join.arena);
	return join.rows;
}
