/* Adds the threads' aggregation rows to the totals. A thread's rows only ever count on, and it may
 * be adding to them meanwhile: what is new is their difference from a copy kept here. */
#include "consume/internal.h"
#include "consume/statistics.h"

#define CONSISTENT_READ_TRIES 100
#define SEEN_STEP 256
#define WORDS_AHEAD 48

struct row_source {
	const struct lane *lane; /* NULL where the thread has left the row for good */
	uint64_t *row;
	uint64_t *seen; /* NULL for all zeros */
};

/* A count and its sums must belong together, so the count stands before and behind them. A row that
 * stays torn waits for the next fold, unless its thread was killed in the update. */
static bool read_together(const struct row_source *source, uint32_t words, uint64_t *now)
{
	for (int i = 0; i < CONSISTENT_READ_TRIES; i++) {
		now[words - 1] = shared_load(source->row[words - 1]);
		bool idle = !source->lane || !shared_load(source->lane->firing);
		for (uint32_t word = words - 1; word-- > 0;)
			now[word] = shared_load(source->row[word]);
		if (now[0] == now[words - 1] || (idle && i == CONSISTENT_READ_TRIES - 1))
			return true;
	}
	return false;
}

/* An extreme has no differences, so it is taken away and the thread starts afresh. Its store, if
 * it comes late, does not depend on the word that was taken. */
static bool take_extreme(const struct row_source *source, uint64_t *news)
{
	for (int i = 0; i < 2; i++)
		news[i] = shared_load(source->row[i]) ? shared_swap(source->row[i], 0) : 0;
	return news[0] || news[1];
}

/* Returns whether there is anything new. */
static bool take_news(const struct aggregation_desc *desc, const struct row_source *source,
                      uint64_t *news)
{
	uint32_t words = aggregation_words(desc);
	if (desc->function == AGGREGATE_MIN || desc->function == AGGREGATE_MAX)
		return take_extreme(source, news);
	if (desc->function == AGGREGATE_AVG || desc->function == AGGREGATE_STDDEV) {
		if (!read_together(source, words, news))
			return false;
	} else {
		for (uint32_t i = 0; i < words; i++)
			news[i] = shared_load(source->row[i]);
	}
	if (source->seen)
		row_subtract(desc, news, source->seen);
	for (uint32_t i = 0; i < words; i++)
		if (news[i])
			return true;
	return false;
}

/* Spells the key anew in consumer->key, the same way whichever shape it came in. */
static bool read_key(struct consumer *consumer, const struct key_shape *shape, struct row_key words)
{
	struct cursor key = key_cursor(words);
	const struct aggregation_desc *desc = &consumer->program->aggregations[shape->aggregation];
	consumer->key.size = 0;
	for (uint32_t i = 0; i < desc->key_count; i++) {
		struct value value;
		if (!decode_value(consumer, &key, shape->keys[i], &value))
			return false;
		key_append(&consumer->key, &desc->keys[i], &value);
	}
	return !key.left;
}

static uint64_t *zero_extended(struct buffer *seen, size_t size)
{
	if (seen->size < size)
		buffer_fill(seen, 0, size - seen->size + SEEN_STEP);
	return (uint64_t *)seen->bytes;
}

/* A pass over a bank, and in step with it over the copies of its rows. */
struct bank_pass {
	const struct lane *lane; /* as in a row_source */
	struct buffer *seen;     /* NULL for all zeros */
	size_t seen_words;
};

static uint64_t *next_seen(struct bank_pass *pass, uint32_t words)
{
	if (!pass->seen)
		return NULL;
	pass->seen_words += words;
	return zero_extended(pass->seen, pass->seen_words * sizeof(uint64_t)) + pass->seen_words -
	       words;
}

/* In a large table each key costs a trip to memory, so that is begun for an entry further on. Most
 * keys are spelt in the totals as they are in a bank, and a wrong guess does no harm. Returns the
 * position after the entry. */
static uint32_t expect_entry(const struct consumer *consumer, const uint64_t *bank,
                             uint32_t position, uint32_t used)
{
	union entry_header header = { .word = shared_load(bank[position]) };
	if (header.shape >= consumer->program->shape_count || header.words > used - position)
		return used;
	uint32_t aggregation = consumer->program->shapes[header.shape].aggregation;
	uint32_t row_words = aggregation_words(&consumer->program->aggregations[aggregation]);
	if (header.words <= row_words)
		return used;
	row_set_expect(&consumer->totals[aggregation].rows,
	               (struct row_key){ bank + position + 1, header.words - row_words - 1 });
	return position + header.words;
}

/* Returns the entry's words, or 0 if it is damaged. */
static uint32_t fold_entry(struct consumer *consumer, struct bank_pass *pass, uint64_t *entry,
                           uint32_t words_left)
{
	union entry_header header = { .word = shared_load(*entry) };
	if (header.shape >= consumer->program->shape_count || header.words > words_left)
		return 0;
	const struct key_shape *shape = &consumer->program->shapes[header.shape];
	const struct aggregation_desc *desc = &consumer->program->aggregations[shape->aggregation];
	if (header.words <= aggregation_words(desc))
		return 0;

	uint32_t row_start = header.words - aggregation_words(desc);
	uint64_t *row = entry + row_start;
	struct row_source source = { pass->lane, row, next_seen(pass, aggregation_words(desc)) };
	if (take_news(desc, &source, consumer->news)) {
		if (!read_key(consumer, shape, (struct row_key){ entry + 1, row_start - 1 }))
			return 0;
		totals_add(consumer, shape->aggregation);
	}
	return header.words;
}

/* The thread cannot reuse this bank until `folded` moves on, even if it leaves it meanwhile. */
static void fold_bank(struct consumer *consumer, struct lane_view *view, bool full)
{
	const struct layout *layout = consumer->layout;
	uint32_t which = view->folded & 1;
	uint32_t used = shared_load(view->shared->bank_used[which]);
	if (used > layout->bank_words) {
		area_note_damage(consumer->area);
		return;
	}
	uint64_t *bank = (uint64_t *)((uint8_t *)view->shared + layout->banks) +
	                 (size_t)which * layout->bank_words;
	struct bank_pass pass = { .lane = full ? NULL : view->shared,
		                  .seen = full && !view->bank_seen.size ? NULL : &view->bank_seen };
	/* Of those that were there before, most have no news. */
	uint32_t ahead = view->words_seen;
	view->words_seen = full ? 0 : used;
	for (uint32_t position = 0, words; position < used; position += words) {
		while (ahead < used && ahead < position + WORDS_AHEAD)
			ahead = expect_entry(consumer, bank, ahead, used);
		words = fold_entry(consumer, &pass, bank + position, used - position);
		if (!words) {
			area_note_damage(consumer->area);
			return;
		}
	}
}

void fold_full_bank(struct consumer *consumer, struct lane_view *view)
{
	uint32_t flips = shared_load(view->shared->flips);
	if (flips == view->folded)
		return;
	if (flips == view->folded + 1)
		fold_bank(consumer, view, true);
	else
		area_note_damage(consumer->area);
	view->bank_seen.size = 0;
	view->folded = flips;
	lane_give_room(view);
}

static void fold_keyless(struct consumer *consumer, struct lane_view *view)
{
	const struct program_desc *program = consumer->program;
	uint64_t *rows = (uint64_t *)((uint8_t *)view->shared + GS_KEYLESS_ROWS(program));
	uint64_t *seen = zero_extended(&view->keyless_seen, program->keyless_size);
	consumer->key.size = 0;
	for (uint32_t i = 0; i < program->aggregation_count; i++) {
		const struct aggregation_desc *desc = &program->aggregations[i];
		if (desc->key_count)
			continue;
		struct row_source source = { view->shared, rows + desc->slot / 8,
			                     seen + desc->slot / 8 };
		if (take_news(desc, &source, consumer->news))
			totals_add(consumer, i);
	}
}

void fold_lane(struct consumer *consumer, struct lane_view *view)
{
	fold_full_bank(consumer, view);
	fold_bank(consumer, view, false);
	fold_keyless(consumer, view);
}

void fold_everything(struct consumer *consumer)
{
	vec_for_each(view, &consumer->lanes)
		fold_lane(consumer, view);
}
