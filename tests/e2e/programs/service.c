/*
 * Usage: service [THREADS]. Serves 1,000 requests, prints "ready PID", and waits for the end of
 * its input, while THREADS keep serving. Then it serves 1,000 more and prints "finished".
 * It checks every answer.
 */
#include <stdatomic.h>
#include <sys/sdt.h>
#include <unistd.h>

#include "common.h"

static atomic_bool stopping;
static atomic_long batches;

PROBED long serve(long request, const char *name)
{
	DTRACE_PROBE2(service, request, request, name);
	return request * 3 + name[0];
}

static void serve_batch(void)
{
	for (long i = 0; i < 1000; i++)
		require(serve(i, "x") == i * 3 + 'x', "an answer is right");
	require(getuid() == geteuid(), "system calls work");
	batches++;
}

static void *keep_serving(void *index)
{
	while (!stopping)
		serve_batch();
	return index;
}

int main(int argc, char **argv)
{
	struct threads threads;
	serve_batch();
	threads_start(&threads, number_argument(argc, argv, 1, 0), keep_serving);
	while (batches <= threads.count)
		usleep(1000);
	printf("ready %d\n", getpid());
	fflush(stdout);

	char byte = 0;
	require(read(0, &byte, 1) == 0, "the input ends");
	stopping = 1;
	threads_join(&threads);
	serve_batch();
	puts("finished");
	return 0;
}
