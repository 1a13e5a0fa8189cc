/* Counts the threads that are using a provider's object, so that it is not unmapped under them.
 *
 * A thread's address picks a cache line. The first to come owns it, and counts with plain stores,
 * which the waiter orders with membarrier; others share an atomic count. The kernel zeroes the
 * lines in a forked child, which lacks the threads that would take the counts down. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "lib/failure.h"

enum {
	VISITOR_LINE_BITS = 6,
	VISITOR_LINES = 1 << VISITOR_LINE_BITS
};

struct visitor_line {
	_Alignas(64) _Atomic uintptr_t owner;
	atomic_int owners_visits, other_visits;
};

struct visitors {
	struct visitor_line *lines;
	bool has_barrier; /* without it, no line gets an owner */
};

struct visit {
	struct visitor_line *line;
	bool is_owners;
};

int visitors_init(struct visitors *visitors, struct failure *failure);
void visitors_deinit(const struct visitors *visitors);
/* Returns once all who had entered before have left. The caller keeps new ones away. */
void visitors_wait(const struct visitors *visitors);

/* A signal handler in between leaves the count as it found it. */
static inline void visitors_add_alone(atomic_int *count, int change)
{
	atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + change,
	                      memory_order_release);
	atomic_signal_fence(memory_order_seq_cst);
}

static inline struct visit visitors_enter(const struct visitors *visitors)
{
	uintptr_t self = (uintptr_t)__builtin_thread_pointer();
	struct visitor_line *line =
		&visitors->lines[self * UINT64_C(0x9e3779b97f4a7c15) >> (64 - VISITOR_LINE_BITS)];
	uintptr_t owner = atomic_load_explicit(&line->owner, memory_order_relaxed);
	if (__builtin_expect(owner == self, 1)) {
		visitors_add_alone(&line->owners_visits, 1);
		return (struct visit){ line, true };
	}
	if (!owner && visitors->has_barrier)
		atomic_compare_exchange_strong(&line->owner, &owner, self);
	atomic_fetch_add(&line->other_visits, 1);
	return (struct visit){ line, false };
}

static inline void visitors_leave(struct visit visit)
{
	if (visit.is_owners)
		visitors_add_alone(&visit.line->owners_visits, -1);
	else
		atomic_fetch_sub_explicit(&visit.line->other_visits, 1, memory_order_release);
}
