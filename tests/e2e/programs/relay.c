/* Usage: relay THREADS STEPS. The threads take turns to call step(0), step(1) and so on. */
#include <semaphore.h>

#include "common.h"

static sem_t turns[MAX_THREADS];
static long threads, steps;

PROBED long step(long number)
{
	return number;
}

static void *run(void *argument)
{
	long index = (long)argument;
	long sum = 0;
	for (long number = index; number < steps; number += threads) {
		require(!sem_wait(&turns[index]), "sem_wait");
		sum += step(number);
		sem_post(&turns[(index + 1) % threads]);
	}
	return (void *)sum;
}

int main(int argc, char **argv)
{
	threads = number_argument(argc, argv, 1, 1);
	steps = number_argument(argc, argv, 2, 1);
	require(threads <= MAX_THREADS, "too many threads");
	for (long i = 0; i < threads; i++)
		sem_init(&turns[i], 0, i == 0);
	printf("%ld\n", threads_run(threads, run));
	return 0;
}
