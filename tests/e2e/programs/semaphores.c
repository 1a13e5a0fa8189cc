/* Prints which of its two probes are enabled, in a constructor and in main. */
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#include "common.h"

volatile unsigned short demo_first_semaphore __attribute__((section(".probes")));
volatile unsigned short demo_second_semaphore __attribute__((section(".probes")));

static void report(const char *where)
{
	printf("%s %d %d\n", where, demo_first_semaphore != 0, demo_second_semaphore != 0);
	if (demo_first_semaphore)
		DTRACE_PROBE1(demo, first, where);
	if (demo_second_semaphore)
		DTRACE_PROBE1(demo, second, where);
}

__attribute__((constructor)) static void early(void)
{
	report("constructor");
}

int main(void)
{
	report("main");
	return 0;
}
