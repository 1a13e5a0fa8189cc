/* Joins the totals of aggregations by key, and sorts them as dtrace does. */
#include <sys/param.h>

#include "consume/internal.h"

struct row {
	/* These two settle most comparisons, which saves following a pointer. */
	long double rank;    /* of the first column */
	uint64_t key_prefix; /* of the first key */
	struct value *keys;
	const int64_t **cells;
};

struct builder {
	struct consumer *consumer;
	const uint32_t *aggregations;
	struct table table;
	struct arena arena;
	VEC(struct row) rows;
};

static int64_t result_of(enum aggregation_function function, const uint64_t *total)
{
	switch (function) {
	case AGGREGATE_SUM:
		return total[1];
	case AGGREGATE_AVG:
		return (int64_t)total[0] > 0 ? (int64_t)total[1] / (int64_t)total[0] : 0;
	case AGGREGATE_MIN:
		return total[0] ^ AGGREGATE_MIN_FLIP;
	case AGGREGATE_MAX:
		return total[0] ^ AGGREGATE_MAX_FLIP;
	default:
		return total[0];
	}
}

static const int64_t *cell_of(struct builder *builder, size_t column, const uint64_t *total)
{
	static const int64_t absent[QUANTIZE_BUCKETS];
	enum aggregation_function function = builder->table.columns[column]->function;
	if (!total)
		return absent;
	if (function == AGGREGATE_QUANTIZE)
		return (const int64_t *)total + 1;
	int64_t result = result_of(function, total);
	return arena_memdup(&builder->arena, &result, sizeof result);
}

static long double rank_of(const struct aggregation_desc *column, const int64_t *cell)
{
	if (column->function != AGGREGATE_QUANTIZE)
		return *cell;
	long double rank = 0;
	for (uint32_t bucket = 0; bucket < QUANTIZE_BUCKETS; bucket++)
		rank += (long double)quantize_label(bucket) * cell[bucket];
	return rank;
}

/* Sorts as the key does, as far as eight bytes go. */
static uint64_t prefix_of(const struct value *key)
{
	uint64_t prefix = key->integer;
	for (size_t i = 0; key->type.kind != VALUE_INTEGER && i < sizeof prefix; i++)
		prefix = prefix << 8 | (i < key->length ? (uint8_t)key->text[i] : 0);
	return prefix;
}

static const struct map *totals_of(const struct builder *builder, size_t column)
{
	return &builder->consumer->totals[builder->aggregations[column]].rows;
}

/* Unless an earlier column has the key, and so has made its row. */
static void add_row(struct builder *builder, size_t first, const struct map_entry *entry)
{
	const struct table *table = &builder->table;
	for (size_t column = 0; column < first; column++)
		if (map_get(totals_of(builder, column), entry->key, entry->key_size))
			return;

	struct row row = {
		.keys = arena_alloc(&builder->arena, table->key_count * sizeof *row.keys),
		.cells = arena_alloc(&builder->arena, table->column_count * sizeof *row.cells),
	};
	struct cursor key = cursor_over(entry->key, entry->key_size);
	for (size_t i = 0; i < table->key_count; i++)
		if (!decode_value(builder->consumer, &key, table->columns[first]->keys[i],
		                  &row.keys[i]))
			return;
	for (size_t column = 0; column < table->column_count; column++) {
		const uint64_t *total = column == first ? entry->value
		                                        : map_get(totals_of(builder, column),
		                                                  entry->key, entry->key_size);
		row.cells[column] = cell_of(builder, column, total);
	}
	row.rank = rank_of(table->columns[0], row.cells[0]);
	row.key_prefix = table->key_count ? prefix_of(row.keys) : 0;
	vec_push(&builder->rows, row);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_keys(const struct value *a, const struct value *b)
{
	if (a->type.kind == VALUE_INTEGER)
		return ORDER((uint64_t)a->integer, (uint64_t)b->integer);
	int order = memcmp(a->text, b->text, MIN(a->length, b->length));
	return order ? order : ORDER(a->length, b->length);
}

/* Zeros add nothing to a histogram's rank, so they break ties. */
static int compare_cells(const struct aggregation_desc *column, const int64_t *a, const int64_t *b)
{
	long double rank_a = rank_of(column, a), rank_b = rank_of(column, b);
	if (rank_a == rank_b && column->function == AGGREGATE_QUANTIZE)
		return ORDER(a[QUANTIZE_ZERO_BUCKET], b[QUANTIZE_ZERO_BUCKET]);
	return ORDER(rank_a, rank_b);
}

static int compare_rows(const void *left, const void *right, void *argument)
{
	const struct table *table = argument;
	const struct row *a = left, *b = right;
	int order = ORDER(a->rank, b->rank);
	size_t ranked = table->columns[0]->function != AGGREGATE_QUANTIZE;
	for (size_t i = ranked; !order && i < table->column_count; i++)
		order = compare_cells(table->columns[i], a->cells[i], b->cells[i]);
	if (!order)
		order = ORDER(a->key_prefix, b->key_prefix);
	for (size_t i = 0; !order && i < table->key_count; i++)
		order = compare_keys(&a->keys[i], &b->keys[i]);
	return order;
}

static void sort_rows(struct builder *builder)
{
	struct table *table = &builder->table;
	table->row_count = builder->rows.count;
	if (table->row_count)
		qsort_r(builder->rows.items, table->row_count, sizeof(struct row), compare_rows,
		        table);
	struct table_row *rows = arena_alloc(&builder->arena, table->row_count * sizeof *rows);
	for (size_t i = 0; i < table->row_count; i++)
		rows[i] = (struct table_row){ builder->rows.items[i].keys,
			                      builder->rows.items[i].cells };
	table->rows = rows;
}

void table_print(struct consumer *consumer, const struct action_desc *printa,
                 const uint32_t *aggregations, size_t count)
{
	struct builder builder = { .consumer = consumer, .aggregations = aggregations };
	const struct aggregation_desc **columns =
		arena_alloc(&builder.arena, count * sizeof *columns);
	for (size_t i = 0; i < count; i++) {
		columns[i] = &consumer->program->aggregations[aggregations[i]];
		consumer->totals[aggregations[i]].printed = true;
	}
	builder.table = (struct table){ .key_count = columns[0]->key_count,
		                        .column_count = count,
		                        .columns = columns };
	for (size_t i = 0; i < count; i++)
		map_for_each(entry, totals_of(&builder, i))
			add_row(&builder, i, entry);
	sort_rows(&builder);

	consumer->options.sink->table(consumer->options.sink, printa, &builder.table);
	vec_deinit(&builder.rows);
	arena_deinit(&builder.arena);
}
