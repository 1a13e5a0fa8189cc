/* Counts the threads that are using a provider's object, so that it is not unmapped under them.
 *
 * Threads spread over many cache lines, and so do not slow each other. The kernel zeroes the counts
 * in a forked child, which lacks the threads that would take them down. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "lib/failure.h"

enum {
	VISITOR_LINE_BITS = 6
};

struct visitors {
	struct {
		_Alignas(64) atomic_int count;
	} lines[1 << VISITOR_LINE_BITS];
};

int visitors_create(struct visitors **out, struct failure *failure);
void visitors_destroy(struct visitors *visitors);
/* Returns once all who had entered before have left. The caller keeps new ones away. */
void visitors_wait(struct visitors *visitors);

/* Returns what visitors_leave takes. */
static inline atomic_int *visitors_enter(struct visitors *visitors)
{
	uint64_t hash = (uint64_t)pthread_self() * UINT64_C(0x9e3779b97f4a7c15);
	atomic_int *count = &visitors->lines[hash >> (64 - VISITOR_LINE_BITS)].count;
	atomic_fetch_add(count, 1);
	return count;
}

static inline void visitors_leave(atomic_int *count)
{
	atomic_fetch_sub_explicit(count, 1, memory_order_release);
}
