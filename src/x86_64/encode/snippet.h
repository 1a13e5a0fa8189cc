/* Code that may be copied anywhere: it calls nothing, uses no stack, and branches only forward. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It runs with GS set. If it falls out at its end, it has done a whole firing. If it takes an exit,
 * it has done nothing, and the firing's function must run. It clobbers the arithmetic flags. */
struct snippet {
	const uint8_t *bytes;
	size_t size;
	const size_t *exits; /* handles for encode_aim, from the first byte */
	size_t exit_count;
	uint32_t clobbered;      /* REG_BIT of each register that it may change */
	uint32_t used_arguments; /* bit n: it reads context.args[n] */
	bool reads_probe;        /* context.probe */
};
