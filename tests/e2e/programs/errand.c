/* errand() does 100 rounds of what a linker or a loader has a hand in. It goes into programs and
 * libraries alike. -DTWIST=N changes its results, and -DSHIFTED moves all of its code. */
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common.h"

#ifndef TWIST
#define TWIST 3
#endif

#define SEMAPHORE __attribute__((section(".probes"), visibility("hidden"))) volatile unsigned short

SEMAPHORE even_semaphore, odd_semaphore;

#ifdef SHIFTED
PROBED long filler(long n)
{
	return n * n / 7 + n % 13;
}
#endif

/* Two sites of one probe, each with a semaphore of its own. */
static PROBED void announce(long round)
{
#define errand_round_semaphore even_semaphore
	if (even_semaphore && round % 2 == 0)
		DTRACE_PROBE1(errand, round, round);
#undef errand_round_semaphore
#define errand_round_semaphore odd_semaphore
	if (odd_semaphore && round % 2 == 1)
		DTRACE_PROBE1(errand, round, round);
}

/* Only relocations tell of these labels. */
static PROBED long dispatch(long round)
{
	static const void *const labels[] = { &&add, &&shift, &&leave };
	goto *labels[round % 3];
add:
	round += TWIST;
shift:
	round *= 2;
leave:
	return round;
}

PROBED long errand(void)
{
	long sum = 0;
	for (long round = 0; round < 100; round++) {
		long parent = SYS_getppid;
		__asm__ volatile("syscall" : "+a"(parent) : : "rcx", "r11", "memory");
		announce(round);
		sum += dispatch(round) + (parent == getppid());
	}
	return sum;
}
