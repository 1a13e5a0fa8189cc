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
		for (uint32_t key = 0; key < program->aggregations[i].key_count; key++)
			consumer->totals[i].has_frames |=
				value_has_frames(program->aggregations[i].keys[key].kind);
		if (aggregation_words(&program->aggregations[i]) > words_max)
			words_max = aggregation_words(&program->aggregations[i]);
	}
	consumer->news = xcalloc(words_max, sizeof *consumer->news);
}

void totals_destroy(struct consumer *consumer)
{
	for (uint32_t i = 0; i < consumer->program->aggregation_count; i++) {
		row_set_deinit(&consumer->totals[i].rows);
		row_set_deinit(&consumer->totals[i].unnamed);
	}
	free(consumer->totals);
	free(consumer->news);
}

static struct row_key spelt_key(const struct consumer *consumer)
{
	return (struct row_key){ (const uint64_t *)consumer->key.bytes,
		                 consumer->key.size / sizeof(uint64_t) };
}

void totals_add(struct consumer *consumer, uint32_t aggregation)
{
	struct totals *totals = &consumer->totals[aggregation];
	row_set_add(totals->has_frames ? &totals->unnamed : &totals->rows,
	            &consumer->program->aggregations[aggregation], spelt_key(consumer),
	            consumer->news);
}

static void name_rows(struct consumer *consumer, uint32_t aggregation)
{
	struct totals *totals = &consumer->totals[aggregation];
	const struct aggregation_desc *desc = &consumer->program->aggregations[aggregation];
	row_set_for_each(row, &totals->unnamed) {
		key_name(consumer, desc, key_cursor(row_key(row)));
		row_set_add(&totals->rows, desc, spelt_key(consumer), row_total(row));
	}
	row_set_deinit(&totals->unnamed);
}

static void clear(struct consumer *consumer, uint32_t aggregation)
{
	row_set_for_each(row, &consumer->totals[aggregation].rows)
		memset(row_total(row), 0, row->total_words * sizeof(uint64_t));
	consumer->totals[aggregation].clearings++;
}

/* The rows that stay are copied, so the memory of the others goes back. */
static void keep_rows(struct consumer *consumer, uint32_t aggregation, int64_t wanted)
{
	struct totals *totals = &consumer->totals[aggregation];
	size_t count = totals->rows.count;
	uint64_t staying = wanted < 0 ? -(uint64_t)wanted : (uint64_t)wanted;
	if (staying >= count)
		return;
	totals->clearings += !staying;
	struct row_set kept = { 0 };
	struct ranked_row *ranked = staying ? table_rank(consumer, aggregation) : NULL;
	for (size_t i = 0; i < staying; i++) {
		struct total_row *row =
			row_at(&totals->rows, ranked[wanted < 0 ? i : count - 1 - i].place);
		row_set_add(&kept, &consumer->program->aggregations[aggregation], row_key(row),
		            row_total(row));
	}
	free(ranked);
	row_set_deinit(&totals->rows);
	totals->rows = kept;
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
	for (uint32_t i = 0; i < action->aggregation_count; i++)
		name_rows(consumer, action->aggregations[i]);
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
		if (consumer->totals[aggregation].printed)
			continue;
		name_rows(consumer, aggregation);
		table_print(consumer, NULL, &aggregation, 1);
	}
}
