/* Decides how many firings a sample is worth. A thread is seen only now and then, and only as
 * runnable, so each sighting is weighed by the share of that time in which it had a CPU. The
 * kernel's count of its CPU time then corrects the sum, a little at each sample: all at once, it
 * would charge one place with what was spent in another. Times are in nanoseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct ledger {
	int64_t exposure; /* the time for which it was seen runnable since its last sample */
	int64_t debt;     /* CPU time that no sample stands for; negative if they are ahead */
	int64_t charged;  /* what all its samples stand for */
	uint64_t seed;    /* at which points of `charged` the probes fire */
};

/* The weight of a sample. Since the last, the thread has run and waited for a CPU that long. */
int64_t ledger_weigh(struct ledger *ledger, int64_t ran, int64_t waited, int64_t interval);

/* How often a probe fires for a sample of that weight, which is yet to be charged. There is one
 * firing in each interval: at the same point of each, or with `is_jittered` at a random one. */
int64_t ledger_firings(const struct ledger *ledger, int64_t weight, int64_t interval,
                       bool is_jittered);

/* Scrambles a counter into a random number. */
uint64_t ledger_scramble(uint64_t number);
