/* Usage: fib N [THREADS]. fib(20) makes 21,891 calls, on the main thread or on each of THREADS. */
#include "common.h"

static long n;
static pthread_barrier_t start;

long fib(long k)
{
	return k < 2 ? k : fib(k - 1) + fib(k - 2);
}

static void *run(void *index)
{
	(void)index;
	pthread_barrier_wait(&start);
	return (void *)fib(n);
}

int main(int argc, char **argv)
{
	n = number_argument(argc, argv, 1, 0);
	long threads = number_argument(argc, argv, 2, 0);
	if (threads)
		pthread_barrier_init(&start, NULL, threads);
	printf("%ld\n", threads ? threads_run(threads, run) : fib(n));
	return 0;
}
