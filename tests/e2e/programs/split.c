/* split SECONDS: spends that much CPU time, 60%, 30% and 10% of it in three functions. The second
 * is reached through recursion. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define APART __attribute__((noinline, noipa))

/* Rounds differ in length, so that they cannot keep step with a sampler. */
#define ROUND_LEAST 200000

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void spin(long steps)
{
	unsigned long state = sink;
	while (steps--) {
		state = state * state + 1;
		__asm__ volatile("" : "+r"(state));
	}
	sink = state;
}

static APART void sixty(long unit)
{
	spin(6 * unit);
}

static APART void thirty(long unit)
{
	spin(3 * unit);
}

static APART void ten(long unit)
{
	spin(unit);
}

static APART void descend(int depth, long unit)
{
	if (depth)
		descend(depth - 1, unit);
	else
		thirty(unit);
	sink++;
}

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 0;
	puts("ready");
	fflush(stdout);
	for (long round = 0; (double)clock() < seconds * CLOCKS_PER_SEC; round++) {
		long unit = ROUND_LEAST * (5 + round % 7);
		sixty(unit);
		descend(600, unit);
		ten(unit);
	}
	return 0;
}
