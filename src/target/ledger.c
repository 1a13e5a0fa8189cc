#include "target/ledger.h"

#include <sys/param.h>

enum {
	INSTALMENTS = 8
};

int64_t ledger_weigh(struct ledger *ledger, int64_t ran, int64_t waited, int64_t interval)
{
	double share = ran > 0 ? (double)ran / (double)(ran + waited) : 0;
	int64_t estimate = MIN((int64_t)((double)ledger->exposure * share), ran + interval);
	ledger->debt += ran;
	int64_t weight = MAX(estimate + (ledger->debt - estimate) / INSTALMENTS, 0);
	ledger->debt -= weight;
	ledger->exposure = 0;
	return weight;
}

uint64_t ledger_scramble(uint64_t number)
{
	for (int round = 0; round < 3; round++) {
		number = (number + 1) * 0x9e3779b97f4a7c15;
		number ^= number >> 32;
	}
	return number;
}

static int64_t firings_before(uint64_t seed, int64_t time, int64_t interval, bool is_jittered)
{
	int64_t whole = time / interval;
	uint64_t point = ledger_scramble(seed + (is_jittered ? whole : 0)) % interval;
	return whole + ((int64_t)point < time % interval);
}

int64_t ledger_firings(const struct ledger *ledger, int64_t weight, int64_t interval,
                       bool is_jittered)
{
	return firings_before(ledger->seed, ledger->charged + weight, interval, is_jittered) -
	       firings_before(ledger->seed, ledger->charged, interval, is_jittered);
}
