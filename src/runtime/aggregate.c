/* A thread's aggregation entries. They are appended to a bank, and found again through an index
 * that only this thread uses. The consumer reads a bank while it grows, and remembers what it has
 * taken; only the thread decides to change banks. So neither needs a fence, and no update is lost.
 *
 * An entry that the index has lost is merely entered again: the consumer adds up both. */
#include "abi/hints.h"
#include "runtime/guest.h"

#define PROBES_MAX 64

static uint64_t *both_banks(struct context *context)
{
	return from_gs(context, context->runtime.layout.banks);
}

static uint64_t *current_bank(struct context *context)
{
	bool is_second = shared_load(lane_of(context)->flips) & 1;
	return both_banks(context) + (is_second ? context->runtime.layout.bank_words : 0);
}

static uint32_t *current_used(struct context *context)
{
	struct lane *lane = lane_of(context);
	return &lane->bank_used[shared_load(lane->flips) & 1];
}

static uint32_t index_mask(struct context *context)
{
	return shared_load(lane_of(context)->index_mask) &
	       (context->runtime.layout.index_slots - 1);
}

static void index_clear(struct context *context)
{
	__builtin_memset(from_gs(context, context->runtime.layout.index), 0,
	                 (index_mask(context) + (uint64_t)1) * sizeof(uint32_t));
	shared_store(lane_of(context)->index_count, 0);
}

static void index_add(struct context *context, uint32_t hash, const uint64_t *entry_end)
{
	uint32_t *index = from_gs(context, context->runtime.layout.index);
	uint32_t mask = index_mask(context);
	for (uint32_t last = hash + PROBES_MAX - 1; hash != last && index[hash & mask];)
		hash++;
	shared_store(index[hash & mask], entry_end - both_banks(context));
	lane_of(context)->index_count++;
}

/* The index starts small, so that a thread with few keys touches one page of it. */
static void index_grow_if_crowded(struct context *context)
{
	const struct layout *layout = &context->runtime.layout;
	struct lane *lane = lane_of(context);
	uint32_t slots = index_mask(context) + 1;
	if (lane->index_count < slots / 2 || slots == layout->index_slots)
		return;
	index_clear(context);
	shared_store(lane->index_mask, (slots < INDEX_SLOTS_MIN ? INDEX_SLOTS_MIN : slots * 2) - 1);

	const uint64_t *bank = current_bank(context);
	uint32_t used = smaller(shared_load(*current_used(context)), layout->bank_words);
	for (uint32_t position = 0; position < used;) {
		union entry_header header = { .word = shared_load(bank[position]) };
		if (!header.words)
			break;
		position += header.words;
		index_add(context, header.hash, bank + position);
	}
}

static bool other_bank_is_free(struct context *context, uint64_t words)
{
	(void)words;
	struct lane *lane = lane_of(context);
	return shared_load(lane->folded) == shared_load(lane->flips);
}

static uint32_t *hints_of(struct context *context)
{
	return from_gs(context, (int64_t)(context->runtime.layout.index - HINTS_SIZE));
}

static void change_banks(struct context *context)
{
	struct lane *lane = lane_of(context);
	uint32_t flips = shared_load(lane->flips) + 1;
	index_clear(context);
	__builtin_memset(hints_of(context), 0, HINTS_SIZE);
	shared_store(lane->bank_used[flips & 1], 0);
	shared_store(lane->flips, flips);
	ring_bell(context);
}

static bool bank_make_room(struct context *context, uint64_t words)
{
	const struct runtime_state *state = &context->runtime;
	uint32_t size = state->layout.bank_words;
	uint64_t capacity = state->in_tracer ? size : size - size / RESERVE_SHARE;
	if (shared_load(*current_used(context)) + words <= capacity)
		return true;
	if (!other_bank_is_free(context, words) &&
	    !wait_for_room(context, other_bank_is_free, words))
		return false;
	change_banks(context);
	return true;
}

static uint64_t *drop_row(struct context *context)
{
	count_drop(context, DROP_AGGREGATION);
	return from_gs(context, context->runtime.layout.discard);
}

static OUT_OF_LINE uint64_t *add_row(struct context *context, union entry_header header,
                                     const uint64_t *key, uint64_t key_words)
{
	if (!bank_make_room(context, header.words))
		return drop_row(context);
	index_grow_if_crowded(context);
	uint32_t *used = current_used(context);
	uint64_t position = shared_load(*used);
	if (position + header.words > context->runtime.layout.bank_words)
		return drop_row(context);

	uint64_t *entry = current_bank(context) + position;
	entry[0] = header.word;
	copy_words(entry + 1, key, key_words);
	for (uint64_t i = 1 + key_words; i < header.words; i++)
		entry[i] = 0;
	shared_store(*used, position + header.words);
	index_add(context, header.hash, entry + header.words);
	return entry + 1 + key_words;
}

/* The row of the entry in that slot of the index, if it has this key, of whose words the first
 * `known` need no comparing. ir/lookup.c generates the same. */
static ALWAYS_INLINE uint64_t *row_in_slot(struct context *context, uint32_t slot,
                                           uint32_t selector, const uint64_t *key,
                                           uint64_t key_words, uint64_t known)
{
	const struct layout *layout = &context->runtime.layout;
	const uint32_t *index = from_gs(context, layout->index);
	uint64_t end = shared_load(index[slot & index_mask(context)]);
	uint32_t kind = ENTRY_KIND(selector, key_words);
	uint64_t start;
	if (unlikely(end > layout->both_banks_words ||
	             __builtin_sub_overflow(end, ENTRY_KIND_WORDS(kind), &start)))
		return NULL;
	uint64_t *entry = both_banks(context) + start;
	if (unlikely((uint32_t)entry[0] != kind))
		return NULL;
	uint64_t *row = entry + 1 + key_words;
	do
		if (unlikely(entry[key_words] != key[key_words - 1]))
			return NULL;
	while (--key_words > known);
	return row;
}

static OUT_OF_LINE uint64_t *search(uint32_t selector, const uint64_t *key, uint64_t key_words,
                                    uint32_t hash)
{
	struct context *context = current_context();
	const uint32_t *index = from_gs(context, context->runtime.layout.index);
	uint32_t mask = index_mask(context);
	for (uint32_t slot = hash; slot != hash + PROBES_MAX && index[slot & mask]; slot++) {
		uint64_t *row = row_in_slot(context, slot, selector, key, key_words, 0);
		if (row)
			return row;
	}
	union entry_header header = { .word = (uint64_t)hash << 32 |
		                              ENTRY_KIND(selector, key_words) };
	return add_row(context, header, key, key_words);
}

/* Most keys are in the first slot that is tried, and that path needs no frame. */
static ALWAYS_INLINE uint64_t *find_row(uint32_t selector, const uint64_t *key, uint64_t key_words,
                                        uint64_t known)
{
	uint64_t hash = hash_begin(selector), left = key_words;
	do
		hash = hash_mix(hash, key[left - 1]);
	while (--left > known);
	hash = hash_end(hash);
	uint64_t *row = row_in_slot(current_context(), hash, selector, key, key_words, known);
	return likely(row) ? row : search(selector, key, key_words, hash);
}

uint64_t *rt_aggregate(uint32_t selector, const uint64_t *key, const uint64_t *key_end)
{
	return find_row(selector, key, key_end - key, 0);
}

uint64_t *rt_aggregate_word(uint32_t selector, uint64_t key, uint32_t hash)
{
	return search(selector, &key, 1, hash);
}

/* The text tells the length. */
uint64_t *rt_aggregate_string(uint32_t selector, const struct string *key)
{
	return find_row(selector, (const uint64_t *)key, string_words(key), 1);
}

uint64_t *aggregate_and_hint(uint32_t selector, uint64_t pointer, uint32_t hint)
{
	const struct string *key = rt_copyinstr(pointer, UINT64_MAX);
	if (!key)
		return NULL;
	struct context *context = current_context();
	uint64_t *row = rt_aggregate_string(selector, key);
	if (row != from_gs(context, context->runtime.layout.discard))
		shared_store(hints_of(context)[hint],
		             row - string_words(key) - both_banks(context));
	return row;
}
