/* A table in a pool: where the instructions that the pool holds copies of used to be. */
#pragma once

#include <stdint.h>

struct moved_instruction {
	uint32_t offset;        /* of the original, from `base` */
	uint32_t copy_distance; /* back from the table's start */
};

struct moved_code {
	uint64_t base, count;
	struct moved_instruction instructions[]; /* ascending */
};
