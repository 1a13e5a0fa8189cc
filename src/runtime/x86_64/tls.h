/* A thread's own storage, as the C libraries lay it out on this CPU. */
#pragma once

#include <asm/prctl.h>
#include <stdbool.h>
#include <stdint.h>

#include "runtime/x86_64/syscall.h"

/* From the thread pointer to the address of the thread's vector of modules' blocks. */
#define TLS_VECTOR_OFFSET 8

/* It loads nothing through FS, which may hold anything. */
static inline uint64_t thread_pointer(bool asks_kernel)
{
	uint64_t base = 0;
	if (asks_kernel)
		raw_syscall(__NR_arch_prctl, ARCH_GET_FS, (long)&base, 0, 0, 0, 0);
	else
		__asm__ volatile("rdfsbase %0" : "=r"(base));
	return base;
}
