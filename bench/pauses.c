/*
 * Usage: pauses MILLISECONDS
 * Reads the clock for that long, and prints how much of the time it stood still. Unlike the time
 * that some work takes, this does not depend on how fast the machine is just then.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Many readings of the clock, and less than any interrupt. */
#define PAUSE_MIN_NS 500

static long now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

int main(int argc, char **argv)
{
	if (argc != 2) {
		fprintf(stderr, "usage: pauses MILLISECONDS\n");
		return 2;
	}
	long duration = strtol(argv[1], NULL, 10) * 1000000, start = now(), last = start,
	     paused = 0;
	while (last - start < duration) {
		long gap = now() - last;
		if (gap >= PAUSE_MIN_NS)
			paused += gap;
		last += gap;
	}
	printf("loop took %ld ns, paused for %ld ns\n", last - start, paused);
	return 0;
}
