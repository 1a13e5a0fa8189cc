/* What the tracer needs from the CPU to run the runtime in its own process. */
#pragma once

#include <asm/prctl.h>
#include <cpuid.h>

#include "runtime/x86_64/cpu.h"
#include "runtime/x86_64/syscall.h"

/* The kernel's name for the clock source that cpu_ticks reads. */
#define CPU_CLOCK_SOURCE "tsc"

static inline enum cpu_source best_cpu_source(void)
{
	const unsigned rdtscp_bit = 1u << 27;
	unsigned a, b, c, d;
	if (__get_cpuid_count(7, 0, &a, &b, &c, &d) && (c & bit_RDPID))
		return CPU_BY_RDPID;
	if (__get_cpuid(0x80000001, &a, &b, &c, &d) && (d & rdtscp_bit))
		return CPU_BY_RDTSCP;
	return CPU_BY_SYSCALL;
}

/* Makes current_context() yield `context`. Returns a negated errno. */
static inline int set_current_context(const struct context *context)
{
	return raw_syscall(__NR_arch_prctl, ARCH_SET_GS, (long)(context + 1), 0, 0, 0, 0);
}
