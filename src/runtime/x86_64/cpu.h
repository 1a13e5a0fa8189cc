/* What the runtime, and the tracer beside it, ask of the CPU. */
#pragma once

#include <stdint.h>

#include "abi/area.h"

static inline uint64_t cpu_ticks(void)
{
	uint32_t low, high;
	__asm__ volatile("rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return (uint64_t)high << 32 | low;
}

/* Linux keeps the CPU's number in the low 12 bits of TSC_AUX. */
static inline uint32_t cpu_number(enum cpu_source source)
{
	uint64_t aux;
	if (source == CPU_BY_RDPID)
		__asm__ volatile("rdpid %0" : "=r"(aux));
	else
		__asm__ volatile("rdtscp" : "=c"(aux) : : "rax", "rdx");
	return aux & 0xfff;
}

/* Any address will do: it never faults. */
static inline void cpu_prefetch_to_write(const void *address)
{
	__asm__ volatile("prefetchw (%0)" : : "r"(address));
}

static inline void cpu_relax(void)
{
	__asm__ volatile("pause");
}

static inline struct context *current_context(void)
{
	struct context *end;
	__asm__ volatile("mov %%gs:%c1, %0" : "=r"(end) : "i"(GS_CONTEXT(gs_base)));
	return end - 1;
}
