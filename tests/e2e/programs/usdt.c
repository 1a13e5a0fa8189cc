/* Static probes from <sys/sdt.h>, with operands wherever the compiler has the values. */
#include <stdint.h>
#include <sys/sdt.h>

#include "common.h"

int global = -7;
__thread int per_thread = -9;
long table[4] = { 10, 20, 30, 40 };
struct {
	long first;
	short second;
} record = { 1, -300 };

PROBED void integers(int8_t a, uint8_t b, int16_t c, uint16_t d, int32_t e, uint32_t f, int64_t g,
                     uint64_t h)
{
	DTRACE_PROBE8(demo, integers, a, b, c, d, e, f, g, h);
}

PROBED void places(long index, const long *pointer)
{
	DTRACE_PROBE7(demo, places, global, record.second, table[index], pointer[1], pointer[index],
	              per_thread, -5);
}

PROBED void twelve(long n)
{
	DTRACE_PROBE12(demo, twelve, n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7, n + 8,
	               n + 9, n + 10, n + 11);
}

PROBED void text(const char *word)
{
	DTRACE_PROBE2(demo, two__words, word, "literal");
}

/* One probe with two sites, whose operands differ. */
PROBED void two_sites(int n)
{
	DTRACE_PROBE1(demo, repeated, n);
	DTRACE_PROBE1(demo, repeated, 77);
}

int main(void)
{
	integers(-1, 255, -2, 65535, -3, 4294967295U, -4, UINT64_MAX);
	places(2, table);
	twelve(100);
	text("variable");
	two_sites(66);
	DTRACE_PROBE(demo, bare);
	puts("done");
	return 0;
}
