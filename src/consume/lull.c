/* While records come, the consumer polls for them, which costs a firing no system call. In a lull
 * it asks for the bell instead, and sleeps. */
#include <sys/param.h>

#include "base/clock.h"
#include "consume/internal.h"

/* Long enough for the last drops to be reported, and to make a target's ringing rare. */
#define LULL_NS NS_PER_SECOND
/* A wild write rings no bell, so the seals are still looked at now and then. */
#define SLEEP_MAX_NS (10 * NS_PER_SECOND)

int64_t consumer_next_poll(struct consumer *consumer, int64_t interval)
{
	struct lull *lull = &consumer->lull;
	uint32_t *wants_bell = &area_header(consumer->area)->wants_bell;
	uint64_t now = area_now(consumer->area);
	if (!lull->since || lull->bytes_consumed != consumer->bytes_consumed ||
	    (lull->wants_bell && !shared_load(*wants_bell))) {
		*lull = (struct lull){ now, consumer->bytes_consumed, false };
		shared_store(*wants_bell, 0);
	}
	int64_t length = (int64_t)(now - lull->since);
	if (lull->wants_bell)
		return MAX(interval, MIN(length, SLEEP_MAX_NS));
	/* One more ordinary poll finds what a thread recorded just before it could see this. */
	if (length >= LULL_NS) {
		lull->wants_bell = true;
		shared_swap(*wants_bell, 1);
	}
	return interval;
}
