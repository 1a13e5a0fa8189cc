/* The System V calling convention. */
#include "x86_64/engine/location.h"

#include "base/alloc.h"
#include "x86_64/encode/encode.h"

static struct location in_register(enum reg reg)
{
	return (struct location){ .kind = LOCATION_REGISTER, .size = 8, .base = reg };
}

void locations_at_entry(struct location args[PROBE_ARGS_MAX])
{
	static const enum reg registers[] = { RDI, RSI, RDX, RCX, R8, R9 };
	const int64_t count = ARRAY_LENGTH(registers);
	for (int64_t i = 0; i < count; i++)
		args[i] = in_register(registers[i]);
	/* A function with fewer arguments may stand at the very top of its stack. */
	for (int64_t i = count; i < PROBE_ARGS_MAX; i++)
		args[i] = (struct location){ .kind = LOCATION_MEMORY,
			                     .size = 8,
			                     .base = RSP,
			                     .index = NO_REG,
			                     .value = 8 * (i - count + 1) };
}

void locations_at_return(struct location args[PROBE_ARGS_MAX])
{
	args[0] = (struct location){ .kind = LOCATION_DATUM };
	args[1] = in_register(RAX);
	for (int i = 2; i < PROBE_ARGS_MAX; i++)
		args[i] = (struct location){ 0 };
}
