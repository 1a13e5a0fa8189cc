/* The probes that main.c, other.c and library.c share. All four are both C99 and C++11. */
#ifndef PROBES_H
#define PROBES_H

#include <dscope/probe.h>
#include <stdbool.h>
#include <stdint.h>

enum colour {
	NO_COLOUR = -1,
	RED
};

struct flags {
	signed int small : 3;
	unsigned wide : 20;
};

DSCOPE_DECLARE_PROBE(demo, empty);
DSCOPE_DECLARE_PROBE(demo, integers, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t,
                     uint64_t, bool, enum colour, long, unsigned);
DSCOPE_DECLARE_PROBE(demo, pointers, const char *, const struct flags *, int (*)(int));
DSCOPE_DECLARE_PROBE(demo, reals, float, double);
DSCOPE_DECLARE_PROBE(demo, two__texts, const char *, const char *, int);
DSCOPE_DECLARE_PROBE(demo, shared, int);
DSCOPE_DECLARE_PROBE(demo, never__fired, int);

int in_other(int number);
int in_library(int number);

/* In C++, each file has a copy in a COMDAT group, and the linker discards all but one. */
#ifdef __cplusplus
__attribute__((noinline)) inline void in_header(int number)
#else
__attribute__((noinline, unused)) static void in_header(int number)
#endif
{
	DSCOPE_FIRE_IF_ENABLED(demo, shared, number);
}

#endif
