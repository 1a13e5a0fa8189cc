/* Functions in the shapes that gcc -O2 gives them: tail calls, cold parts, clones and aliases. */
#include "common.h"

PROBED long ten(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j)
{
	return a + b + c + d + e + f + g + h + i + j;
}

PROBED const char *greet(const char *name)
{
	return name + 1;
}

PROBED double scale(double value, double factor)
{
	return value * factor;
}

PROBED long tail_callee(long n)
{
	return n * 3;
}

PROBED long tail_caller(long n)
{
	return tail_callee(n + 1);
}

PROBED __attribute__((cold)) long rarely(long n)
{
	return -n;
}

/* Returns from split.cold when n is a multiple of ten. */
PROBED long split(long n)
{
	if (n % 10 == 0)
		return rarely(n) - 1;
	return n + 1;
}

/* Calls with a constant step go to a clone, stride.constprop.0; others come here. */
__attribute__((noinline)) long stride(const long *values, long count, long step)
{
	long sum = 0;
	for (long i = 0; i < count; i += step)
		sum += values[i] / step;
	return sum;
}

PROBED long original(long n)
{
	return n ^ 0x5555;
}

long nickname(long n) __attribute__((alias("original")));

int main(int argc, char **argv)
{
	(void)argv;
	long values[64];
	long sum = ten(1, -2, 3, 4, 5, 6, 7, -8, 9, 0x123456789a);
	for (long i = 0; i < 64; i++)
		values[i] = i * argc;
	for (long i = 1; i <= 100; i++) {
		sum += tail_caller(i) + split(i) + original(i) + nickname(i);
		sum += stride(values, i % 64, 4) + stride(values, i % 64, argc);
	}
	printf("%ld %s %g\n", sum, greet("hello"), scale(1.5, 2.25));
	return 0;
}
