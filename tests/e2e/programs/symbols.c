/* A library whose errand() calls an IFUNC, two versions of one name, and a function by three. */
#include "common.h"

static PROBED long chosen(long n)
{
	return n + 1;
}

static PROBED long spurned(long n)
{
	return n + 2;
}

static volatile int prefers_other;

__attribute__((used)) static long (*resolve(void))(long)
{
	return prefers_other ? spurned : chosen;
}

long indirect(long n) __attribute__((ifunc("resolve")));
long indirect_too(long n) __attribute__((ifunc("resolve")));

PROBED long old_code(long n)
{
	return n + 3;
}

PROBED long new_code(long n)
{
	return n + 4;
}

__asm__(".symver old_code, versioned@OLD\n"
        ".symver new_code, versioned@@NEW");

PROBED long named(long n)
{
	return n + 5;
}

long named_too(long n) __attribute__((alias("named")));
long named_weakly(long n) __attribute__((weak, alias("named")));

long errand(void)
{
	long sum = 0;
	for (long i = 0; i < 100; i++)
		sum += indirect(i) + indirect_too(i) + old_code(i) + new_code(i) + named(i) +
		       named_too(i) + named_weakly(i);
	return sum;
}
