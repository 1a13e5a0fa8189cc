/* The updates of an aggregation's row that are too long to generate inline. */
#include "runtime/guest.h"

static void add_wide(uint64_t *words, unsigned __int128 amount)
{
	amount += (unsigned __int128)words[1] << 64 | words[0];
	words[0] = (uint64_t)amount;
	words[1] = (uint64_t)(amount >> 64);
}

void rt_stddev(uint64_t *row, int64_t value)
{
	uint64_t count = row[DEVIATION_COUNT] + 1;
	shared_store(row[DEVIATION_COUNT], count);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	add_wide(row + DEVIATION_SUM, (__int128)value);
	add_wide(row + DEVIATION_SQUARES, (__int128)value * value);
	shared_store(row[DEVIATION_COUNT_AGAIN], count);
}
