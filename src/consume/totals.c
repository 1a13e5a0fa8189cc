/* The totals of all threads, and the actions on them. */
#include "consume/internal.h"
#include "consume/statistics.h"

void totals_create(struct consumer *consumer)
{
	const struct program_desc *program = consumer->program;
	uint32_t words_max = 1;
	consumer->totals = xcalloc(program->aggregation_count + 1, sizeof *consumer->totals);
	for (uint32_t i = 0; i < program->aggregation_count; i++) {
		consumer->totals[i].divisor = 1;
		if (aggregation_words(&program->aggregations[i]) > words_max)
			words_max = aggregation_words(&program->aggregations[i]);
	}
	consumer->news = xcalloc(words_max, sizeof *consumer->news);
}

static void remove_all(struct totals *totals)
{
	map_deinit(&totals->rows);
	arena_deinit(&totals->storage);
}

void totals_destroy(struct consumer *consumer)
{
	for (uint32_t i = 0; i < consumer->program->aggregation_count; i++)
		remove_all(&consumer->totals[i]);
	free(consumer->totals);
	free(consumer->news);
}

void totals_add(struct totals *totals, const struct aggregation_desc *desc, const void *key,
                size_t key_size, const uint64_t *news)
{
	uint64_t *total = map_get(&totals->rows, key, key_size);
	if (!total) {
		total = arena_alloc(&totals->storage, aggregation_words(desc) * sizeof *total);
		map_put(&totals->rows, key, key_size, total);
	}
	row_add(desc, total, news);
}

static void clear(struct consumer *consumer, uint32_t aggregation)
{
	size_t words = aggregation_words(&consumer->program->aggregations[aggregation]);
	map_for_each(entry, &consumer->totals[aggregation].rows)
		memset(entry->value, 0, words * sizeof(uint64_t));
}

/* The rows that stay are copied, so the memory of the others goes back. */
static void keep_rows(struct consumer *consumer, uint32_t aggregation, int64_t wanted)
{
	struct totals *totals = &consumer->totals[aggregation];
	size_t count = totals->rows.count;
	uint64_t staying = wanted < 0 ? -(uint64_t)wanted : (uint64_t)wanted;
	if (staying >= count)
		return;
	struct totals kept = { .divisor = totals->divisor, .printed = totals->printed };
	const struct map_entry **ranked = staying ? table_rank(consumer, aggregation) : NULL;
	for (size_t i = 0; i < staying; i++) {
		const struct map_entry *entry = ranked[wanted < 0 ? i : count - 1 - i];
		totals_add(&kept, &consumer->program->aggregations[aggregation], entry->key,
		           entry->key_size, entry->value);
	}
	free(ranked);
	remove_all(totals);
	*totals = kept;
}

static void normalize(struct consumer *consumer, uint32_t aggregation, int64_t divisor)
{
	if (!divisor)
		report(consumer, "cannot normalize @%s by 0; it is shown undivided",
		       consumer->program->aggregations[aggregation].name);
	consumer->totals[aggregation].divisor = divisor ? divisor : 1;
}

/* Whatever is folded between a printa and the clear after it would be lost. So the records of one
 * pass over the rings, which were all written before it began, share one snapshot. BEGIN comes
 * before any target's firing, even if it is consumed later. */
static void take_snapshot(struct consumer *consumer, const struct record *record)
{
	if (record->probe == PROBE_ID_BEGIN) {
		fold_lane(consumer, consumer->source);
	} else if (!consumer->has_snapshot) {
		fold_everything(consumer);
		consumer->has_snapshot = true;
	}
}

void totals_act(struct consumer *consumer, const struct record *record,
                const struct action_desc *action, const struct value *values)
{
	uint32_t first = action->aggregations[0];
	if (action->kind == ACTION_NORMALIZE) {
		normalize(consumer, first, values[0].integer);
		return;
	}
	take_snapshot(consumer, record);
	if (action->kind == ACTION_CLEAR)
		clear(consumer, first);
	else if (action->kind == ACTION_TRUNC)
		keep_rows(consumer, first, values[0].integer);
	else
		table_print(consumer, action, action->aggregations, action->aggregation_count);
}

void totals_print_rest(struct consumer *consumer)
{
	uint32_t count = consumer->program->aggregation_count;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t aggregation = consumer->options.tables->reversed ? count - 1 - i : i;
		if (!consumer->totals[aggregation].printed)
			table_print(consumer, NULL, &aggregation, 1);
	}
}
