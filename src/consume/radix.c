#include "consume/radix.h"

#include <stdbool.h>
#include <string.h>

#include "base/alloc.h"
#include "base/heap.h"

/* Fewer rows than this do not pay for a pass over the buckets. */
#define RADIX_ROWS_MIN 64
#define BUCKETS 256

static void insertion_sort(struct ranked_row *rows, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct ranked_row row = rows[i];
		size_t gap = i;
		for (; gap && rows[gap - 1].word > row.word; gap--)
			rows[gap] = rows[gap - 1];
		rows[gap] = row;
	}
}

static void spread_by_byte(struct ranked_row *to, const struct ranked_row *from, size_t count,
                           unsigned shift)
{
	size_t starts[BUCKETS + 1] = { 0 };
	for (size_t i = 0; i < count; i++)
		starts[(from[i].word >> shift) % BUCKETS + 1]++;
	for (size_t bucket = 1; bucket < BUCKETS; bucket++)
		starts[bucket] += starts[bucket - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[(from[i].word >> shift) % BUCKETS]++] = from[i];
}

void radix_sort(struct ranked_row *rows, size_t count)
{
	if (count < RADIX_ROWS_MIN) {
		insertion_sort(rows, count);
		return;
	}
	uint64_t varying = 0;
	bool is_sorted = true;
	for (size_t i = 1; i < count; i++) {
		varying |= rows[i].word ^ rows[0].word;
		is_sorted &= rows[i - 1].word <= rows[i].word;
	}
	if (is_sorted)
		return;

	struct ranked_row *spare = xrealloc(NULL, count, sizeof *spare), *latest = rows;
	heap_prefer_huge_pages_for(spare);
	for (unsigned shift = 0; shift < 64; shift += 8) {
		if (!((varying >> shift) % BUCKETS))
			continue;
		struct ranked_row *other = latest == rows ? spare : rows;
		spread_by_byte(other, latest, count, shift);
		latest = other;
	}
	if (latest != rows)
		memcpy(rows, latest, count * sizeof *rows);
	free(spare);
}
