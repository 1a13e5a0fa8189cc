/* Rows of totals, found by their keys. They lie end to end in the order in which they came, so a
 * million of them take little more room than their own words. A zeroed set is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "abi/aggregation.h"
#include "base/buffer.h"

struct row_key {
	const uint64_t *words;
	size_t count;
};

/* Adding to its set may move it. */
struct total_row {
	uint32_t key_words, total_words;
	uint64_t words[]; /* the key, and then the total as in abi/aggregation.h */
};

struct row_set {
	struct buffer rows;
	struct row_slot *slots;
	unsigned slot_bits;
	size_t count;
};

void row_set_add(struct row_set *set, const struct aggregation_desc *desc, struct row_key key,
                 const uint64_t *news);
/* Starts to fetch what adding that key will need. */
void row_set_expect(const struct row_set *set, struct row_key key);
/* NULL when absent. */
struct total_row *row_set_find(const struct row_set *set, struct row_key key);
void row_set_deinit(struct row_set *set);

static inline struct row_key row_key(const struct total_row *row)
{
	return (struct row_key){ row->words, row->key_words };
}

static inline uint64_t *row_total(struct total_row *row)
{
	return row->words + row->key_words;
}

/* A row's place is a name for it that is half the size of a pointer, and does not change. */
static inline struct total_row *row_at(const struct row_set *set, uint32_t place)
{
	return (struct total_row *)((uint64_t *)set->rows.bytes + place);
}

static inline uint32_t row_place(const struct row_set *set, const struct total_row *row)
{
	return (const uint64_t *)row - (const uint64_t *)set->rows.bytes;
}

/* The row after `previous`, or the first for NULL. */
static inline struct total_row *row_next(const struct row_set *set, struct total_row *previous)
{
	uint8_t *next = previous ? (uint8_t *)(row_total(previous) + previous->total_words)
	                         : set->rows.bytes;
	return set->count && next < set->rows.bytes + set->rows.size ? (struct total_row *)next
	                                                             : NULL;
}

#define row_set_for_each(row, set)                                                                 \
	for (__auto_type row = row_next(set, NULL); row; (row) = row_next(set, row))
