/*
 * Usage: thrifty THREADS [MEGABYTES [lock]]. With "lock" it first calls mlockall(). After a line of
 * input it has THREADS threads fire at once, and maps MEGABYTES while they live.
 */
#include <sys/mman.h>
#include <sys/sdt.h>
#include <unistd.h>

#include "common.h"

static pthread_barrier_t barrier;

static void *work(void *argument)
{
	DTRACE_PROBE(thrifty, work);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return argument;
}

int main(int argc, char **argv)
{
	long count = number_argument(argc, argv, 1, 0), size = number_argument(argc, argv, 2, 1)
	                                                       << 20;
	struct threads threads;
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 65536);
	pthread_setattr_default_np(&small);
	DTRACE_PROBE(thrifty, start);
	require(argc < 4 || mlockall(MCL_CURRENT | MCL_FUTURE) == 0, "mlockall");
	puts("ready");
	fflush(stdout);
	getchar();

	pthread_barrier_init(&barrier, NULL, count + 1);
	threads_start(&threads, count, work);
	pthread_barrier_wait(&barrier);
	require(mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED,
	        "mmap");
	pthread_barrier_wait(&barrier);
	threads_join(&threads);
	puts("finished");
	return 0;
}
