/* Usage: requests THREADS COUNT. Each thread serves that many requests, with numbers of its own.
 * After them a last one is begun, and finished by a child process. */
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

static long count;

PROBED long step(long request)
{
	return request * count;
}

PROBED long finish(long request)
{
	return request * count;
}

PROBED void serve(long request)
{
	step(request);
	finish(request);
	KEEP(request);
}

static void *work(void *index)
{
	for (long i = 0; i < count; i++)
		serve((long)index * count + i);
	return NULL;
}

PROBED void hand_over(void)
{
	if (fork() == 0) {
		finish(-1);
		_exit(0);
	}
	require(wait(NULL) > 0, "wait");
}

int main(int argc, char **argv)
{
	count = number_argument(argc, argv, 2, 1);
	threads_run(number_argument(argc, argv, 1, 1), work);
	hand_over();
	return 0;
}
