/* Growable arrays. A zeroed one is empty. Pushing may move the items. */
#pragma once

#include <stddef.h>

#include "base/alloc.h"

#define VEC(type)                                                                                  \
	struct {                                                                                   \
		__typeof__(type) *items;                                                           \
		size_t count, capacity;                                                            \
	}

static inline void *vec_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
	if (items && count < *capacity)
		return items;
	*capacity = *capacity ? *capacity * 2 : 8;
	return xrealloc(items, *capacity, item_size);
}

#define vec_push(vec, ...)                                                                         \
	do {                                                                                       \
		__auto_type pushed_vec = (vec);                                                    \
		__typeof__(*pushed_vec->items) pushed_item = __VA_ARGS__;                          \
		pushed_vec->items = vec_make_room(pushed_vec->items, pushed_vec->count,            \
		                                  &pushed_vec->capacity, sizeof pushed_item);      \
		pushed_vec->items[pushed_vec->count++] = pushed_item;                              \
	} while (0)

/* Declares `item` as a pointer to each element in turn. */
#define vec_for_each(item, vec)                                                                    \
	for (__typeof__(*(vec)->items) *(item) = (vec)->items;                                     \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

/* Fills the gap with the last element, so the order changes. */
#define vec_swap_remove(vec, index) ((vec)->items[index] = (vec)->items[--(vec)->count])

#define vec_sort(vec, compare)                                                                     \
	((vec)->count ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)

#define vec_deinit(vec)                                                                            \
	(free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)
