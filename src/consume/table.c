/* Joins the totals of aggregations by key, and sorts them as dtrace does. */
#include <sys/param.h>

#include "consume/internal.h"
#include "consume/statistics.h"

struct row {
	/* These two settle most comparisons, which saves following a pointer. */
	long double rank;    /* of the column that is compared first */
	uint64_t key_prefix; /* of the key that is */
	struct value *keys;
	const int64_t **cells;
	const struct map_entry *entry; /* in the first column that has the key */
};

struct builder {
	struct consumer *consumer;
	const uint32_t *aggregations;
	struct table table;
	bool by_key;
	size_t first_key, first_column; /* comparisons start there, and wrap around */
	const uint64_t *absent;         /* a row of zeros, long enough for any column */
	struct arena arena;
	VEC(struct row) rows;
};

static const int64_t *cell_of(struct builder *builder, const struct column *column,
                              const uint64_t *total)
{
	if (!total)
		total = builder->absent;
	if (column->bucket_count)
		return (const int64_t *)total + 1;
	int64_t result = row_result(column->desc->function, total);
	return arena_memdup(&builder->arena, &result, sizeof result);
}

static long double rank_of(const struct column *column, const int64_t *cell)
{
	if (!column->bucket_count)
		return *cell;
	long double rank = 0;
	for (size_t bucket = 0; bucket < column->bucket_count; bucket++)
		if (cell[bucket])
			rank += (long double)column->bucket_values[bucket] * cell[bucket];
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
	return &builder->consumer->totals[builder->aggregations[column]].rows.map;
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
		.entry = entry,
	};
	struct cursor key = cursor_over(entry->key, entry->key_size);
	for (size_t i = 0; i < table->key_count; i++)
		key_take(builder->consumer, &key, table->columns[first].desc->keys[i],
		         &row.keys[i]);
	for (size_t column = 0; column < table->column_count; column++) {
		const uint64_t *total = column == first ? entry->value
		                                        : map_get(totals_of(builder, column),
		                                                  entry->key, entry->key_size);
		row.cells[column] = cell_of(builder, &table->columns[column], total);
	}
	row.rank =
		rank_of(&table->columns[builder->first_column], row.cells[builder->first_column]);
	row.key_prefix = table->key_count ? prefix_of(&row.keys[builder->first_key]) : 0;
	vec_push(&builder->rows, row);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_stacks(const struct stack *a, const struct stack *b)
{
	for (size_t i = 0; i < MIN(a->count, b->count); i++)
		if (a->frames[i] != b->frames[i])
			return strcmp(a->frames[i]->text, b->frames[i]->text);
	return a->count != b->count ? ORDER(a->count, b->count) : ORDER(a->cut, b->cut);
}

static int compare_key(const struct value *a, const struct value *b)
{
	if (a->type.kind == VALUE_STACK)
		return compare_stacks(a->stack, b->stack);
	if (a->type.kind == VALUE_INTEGER)
		return ORDER((uint64_t)a->integer, (uint64_t)b->integer);
	int order = memcmp(a->text, b->text, MIN(a->length, b->length));
	return order ? order : ORDER(a->length, b->length);
}

static int compare_keys(const struct builder *builder, const struct row *a, const struct row *b)
{
	size_t count = builder->table.key_count;
	int order = ORDER(a->key_prefix, b->key_prefix);
	for (size_t i = 0; !order && i < count; i++) {
		size_t key = (builder->first_key + i) % count;
		order = compare_key(&a->keys[key], &b->keys[key]);
	}
	return order;
}

/* Zeros add nothing to a histogram's rank, so they break ties. */
static int compare_zeros(const struct column *column, const int64_t *a, const int64_t *b)
{
	for (size_t bucket = 0; bucket < column->bucket_count; bucket++)
		if (!column->bucket_values[bucket])
			return ORDER(a[bucket], b[bucket]);
	return 0;
}

static int compare_cells(const struct builder *builder, const struct row *a, const struct row *b)
{
	const struct table *table = &builder->table;
	int order = ORDER(a->rank, b->rank);
	for (size_t i = 0; !order && i < table->column_count; i++) {
		size_t index = (builder->first_column + i) % table->column_count;
		const struct column *column = &table->columns[index];
		const int64_t *left = a->cells[index], *right = b->cells[index];
		if (i)
			order = ORDER(rank_of(column, left), rank_of(column, right));
		if (!order)
			order = compare_zeros(column, left, right);
	}
	return order;
}

static int compare_rows(const void *left, const void *right, void *argument)
{
	const struct builder *builder = argument;
	int order = builder->by_key ? 0 : compare_cells(builder, left, right);
	return order ? order : compare_keys(builder, left, right);
}

static struct column column_of(struct builder *builder, uint32_t aggregation)
{
	const struct consumer *consumer = builder->consumer;
	const struct aggregation_desc *desc = &consumer->program->aggregations[aggregation];
	size_t count = aggregation_buckets(desc);
	int64_t *values = arena_alloc(&builder->arena, count * sizeof *values);
	bucket_values(desc, values);
	return (struct column){ desc,
		                consumer->totals[aggregation].divisor,
		                count,
		                values,
		                consumer->options.tables->zoomed,
		                consumer->totals[aggregation].clearings };
}

/* Leaves the rows in rising order. A position past the end counts as the first. */
static void build(struct builder *builder, size_t count)
{
	const struct table_options *options = builder->consumer->options.tables;
	struct column *columns = arena_alloc(&builder->arena, count * sizeof *columns);
	size_t words = 0;
	for (size_t i = 0; i < count; i++) {
		columns[i] = column_of(builder, builder->aggregations[i]);
		words = MAX(words, aggregation_words(columns[i].desc));
	}
	size_t key_count =
		builder->consumer->program->aggregations[*builder->aggregations].key_count;
	builder->table =
		(struct table){ .key_count = key_count, .column_count = count, .columns = columns };
	builder->absent = arena_alloc(&builder->arena, words * sizeof *builder->absent);
	builder->first_key = options->key_position < key_count ? options->key_position : 0;
	builder->first_column = options->column_position < count ? options->column_position : 0;

	for (size_t i = 0; i < count; i++)
		map_for_each(entry, totals_of(builder, i))
			add_row(builder, i, entry);
	if (builder->rows.count)
		qsort_r(builder->rows.items, builder->rows.count, sizeof(struct row), compare_rows,
		        builder);
}

static void builder_deinit(struct builder *builder)
{
	vec_deinit(&builder->rows);
	arena_deinit(&builder->arena);
}

void table_print(struct consumer *consumer, const struct action_desc *printa,
                 const uint32_t *aggregations, size_t count)
{
	const struct table_options *options = consumer->options.tables;
	struct builder builder = { consumer, aggregations, .by_key = options->by_key };
	build(&builder, count);
	for (size_t i = 0; i < count; i++)
		consumer->totals[aggregations[i]].printed = true;

	size_t row_count = builder.rows.count;
	struct table_row *rows = arena_alloc(&builder.arena, row_count * sizeof *rows);
	for (size_t i = 0; i < row_count; i++) {
		const struct row *row =
			&builder.rows.items[options->reversed ? row_count - 1 - i : i];
		rows[i] = (struct table_row){ row->keys, row->cells };
	}
	builder.table.options = *options;
	builder.table.rows = rows;
	builder.table.row_count = row_count;
	consumer->options.sink->table(consumer->options.sink, printa, &builder.table);
	builder_deinit(&builder);
}

const struct map_entry **table_rank(struct consumer *consumer, uint32_t aggregation)
{
	struct builder builder = { .consumer = consumer, .aggregations = &aggregation };
	build(&builder, 1);
	const struct map_entry **entries = xcalloc(builder.rows.count + 1, sizeof *entries);
	for (size_t i = 0; i < builder.rows.count; i++)
		entries[i] = builder.rows.items[i].entry;
	builder_deinit(&builder);
	return entries;
}
