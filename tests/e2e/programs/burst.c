/*
 * Usage: burst COUNT [THREADS]. After a line of input, each thread fires COUNT times, with numbers
 * that no other firing has. Then it prints "fired", and waits for the end of its input.
 */
#include <sys/sdt.h>

#include "common.h"

static long count;

static void *fire(void *index)
{
	for (long i = 1; i <= count; i++)
		DTRACE_PROBE1(burst, fire, (long)index * count + i);
	return NULL;
}

int main(int argc, char **argv)
{
	count = number_argument(argc, argv, 1, 1);
	setlinebuf(stdout);
	puts("ready");
	getchar();
	threads_run(number_argument(argc, argv, 2, 1), fire);
	puts("fired");
	while (getchar() != EOF)
		continue;
	return 0;
}
