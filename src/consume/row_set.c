#include "consume/row_set.h"

#include <string.h>

#include "abi/tables.h"
#include "base/alloc.h"
#include "base/heap.h"
#include "consume/statistics.h"

#define SLOT_BITS_MIN 4

/* A key's first slot is the top of its hash, so growing walks both tables in order, and reads no
 * row. */
struct row_slot {
	uint32_t hash; /* 0 if the slot is free */
	uint32_t place;
};

static uint32_t hash_of(struct row_key key)
{
	return hash_words(1, key.words, key.count) | 1;
}

static size_t slot_count(const struct row_set *set)
{
	return set->slots ? (size_t)1 << set->slot_bits : 0;
}

static size_t first_slot(const struct row_set *set, uint32_t hash)
{
	return hash >> (32 - set->slot_bits);
}

static bool has_key(const struct total_row *row, struct row_key key)
{
	return row->key_words == key.count &&
	       (!key.count || !memcmp(row->words, key.words, key.count * sizeof *key.words));
}

/* The slot that has the key, or the free one where it belongs. `key` is NULL for a new one. */
static inline struct row_slot *slot_for(const struct row_set *set, uint32_t hash,
                                        const struct row_key *key)
{
	size_t mask = slot_count(set) - 1;
	for (size_t index = first_slot(set, hash);; index = (index + 1) & mask) {
		struct row_slot *slot = &set->slots[index];
		if (!slot->hash ||
		    (key && slot->hash == hash && has_key(row_at(set, slot->place), *key)))
			return slot;
	}
}

static void grow(struct row_set *set)
{
	struct row_slot *old = set->slots;
	size_t old_count = slot_count(set);
	set->slot_bits = old ? set->slot_bits + 1 : SLOT_BITS_MIN;
	set->slots = xrealloc(NULL, (size_t)1 << set->slot_bits, sizeof *set->slots);
	heap_prefer_huge_pages_for(set->slots);
	/* Not calloc: a fresh page that is read before it is written faults twice. */
	explicit_bzero(set->slots, slot_count(set) * sizeof *set->slots);
	for (size_t i = 0; i < old_count; i++)
		if (old[i].hash)
			*slot_for(set, old[i].hash, NULL) = old[i];
	free(old);
}

static uint32_t append_row(struct row_set *set, struct row_key key, const uint64_t *total,
                           uint32_t words)
{
	size_t place = set->rows.size / sizeof(uint64_t);
	if (place > UINT32_MAX)
		alloc_exhausted();
	size_t capacity = set->rows.capacity;
	struct total_row *row =
		buffer_extend(&set->rows, sizeof *row + (key.count + words) * sizeof *total);
	if (set->rows.capacity != capacity)
		heap_prefer_huge_pages_for(set->rows.bytes);
	row->key_words = key.count;
	row->total_words = words;
	for (size_t i = 0; i < key.count; i++)
		row->words[i] = key.words[i];
	memcpy(row_total(row), total, words * sizeof *total);
	set->count++;
	return place;
}

void row_set_add(struct row_set *set, const struct aggregation_desc *desc, struct row_key key,
                 const uint64_t *news)
{
	if (set->count >= slot_count(set) / 2)
		grow(set);
	uint32_t hash = hash_of(key);
	struct row_slot *slot = slot_for(set, hash, &key);
	if (slot->hash)
		row_add(desc, row_total(row_at(set, slot->place)), news);
	else
		*slot = (struct row_slot){ hash,
			                   append_row(set, key, news, aggregation_words(desc)) };
}

void row_set_expect(const struct row_set *set, struct row_key key)
{
	if (set->slots)
		__builtin_prefetch(&set->slots[first_slot(set, hash_of(key))]);
}

struct total_row *row_set_find(const struct row_set *set, struct row_key key)
{
	if (!set->count)
		return NULL;
	const struct row_slot *slot = slot_for(set, hash_of(key), &key);
	return slot->hash ? row_at(set, slot->place) : NULL;
}

void row_set_deinit(struct row_set *set)
{
	buffer_deinit(&set->rows);
	free(set->slots);
	*set = (struct row_set){ 0 };
}
