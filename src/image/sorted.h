/* Arrays whose items begin with a 64-bit address, and ascend by it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* For vec_sort. */
static inline int by_leading_address(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
	return (a > b) - (a < b);
}

/* How many items have an address at or below this one. */
static inline size_t count_up_to(const void *items, size_t count, size_t item_size,
                                 uint64_t address)
{
	if (!items || count == 0)
		return 0;
	/* No branch depends on an address, since none could be predicted. */
	size_t low = 0;
	for (; count > 1; count -= count / 2) {
		size_t middle = low + count / 2;
		low = *(const uint64_t *)((const char *)items + middle * item_size) <= address
		              ? middle
		              : low;
	}
	return low + (*(const uint64_t *)((const char *)items + low * item_size) <= address);
}

#define vec_count_up_to(vec, address)                                                              \
	count_up_to((vec)->items, (vec)->count, sizeof *(vec)->items, address)
