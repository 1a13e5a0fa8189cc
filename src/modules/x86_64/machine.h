/* What finding symbols needs to know of the CPU. */
#pragma once

#include <elf.h>

#include "target/origin.h"

enum {
	RELOCATION_IFUNC = R_X86_64_IRELATIVE,
	RELOCATION_CALL = R_X86_64_JUMP_SLOT,
	RELOCATION_ADDRESS = R_X86_64_GLOB_DAT,
	/* From the thread pointer: the vector of its thread-local blocks, and itself once more. */
	THREAD_VECTOR = 8,
	THREAD_SELF = 16
};

static inline uint64_t machine_static_block(uint64_t thread_pointer, uint64_t distance)
{
	return thread_pointer - distance;
}

/* What a function without arguments would return in the process. 0 unless it makes do with plain
 * integer instructions, and writes only to its stack. */
uint64_t machine_evaluate(const struct origin_process *process, uint64_t function);
