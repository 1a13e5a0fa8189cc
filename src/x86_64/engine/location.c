/* The calling conventions of System V and of Go. */
#include "x86_64/engine/location.h"

#include "x86_64/encode/encode.h"

struct register_list {
	int count;
	enum reg registers[PROBE_ARGS_MAX - 1];
};

#define GO_REGISTERS                                                                               \
	{                                                                                          \
		9,                                                                                 \
		{                                                                                  \
			RAX, RBX, RCX, RDI, RSI, R8, R9, R10, R11                                  \
		}                                                                                  \
	}

static const struct {
	struct register_list arguments, results;
} conventions[] = {
	[CONVENTION_C] = { { 6, { RDI, RSI, RDX, RCX, R8, R9 } }, { 1, { RAX } } },
	[CONVENTION_GO] = { GO_REGISTERS, GO_REGISTERS },
	[CONVENTION_GO_STACK] = { { 0 }, { 0 } },
};

static int in_registers(const struct register_list *list, struct location *args)
{
	for (int i = 0; i < list->count; i++)
		args[i] = (struct location){ .kind = LOCATION_REGISTER,
			                     .size = 8,
			                     .base = list->registers[i] };
	return list->count;
}

void locations_at_entry(enum convention convention, struct location args[PROBE_ARGS_MAX])
{
	int64_t count = in_registers(&conventions[convention].arguments, args);
	/* A function with fewer arguments may stand at the very top of its stack. */
	for (int64_t i = count; i < PROBE_ARGS_MAX; i++)
		args[i] = location_in_stack(false, 8 * (i - count + 1));
}

void locations_at_return(enum convention convention, struct location args[PROBE_ARGS_MAX])
{
	args[0] = (struct location){ .kind = LOCATION_DATUM };
	int count = in_registers(&conventions[convention].results, args + 1);
	for (int i = 1 + count; i < PROBE_ARGS_MAX; i++)
		args[i] = (struct location){ 0 };
}

struct location location_in_stack(bool is_from_frame_pointer, int64_t offset)
{
	return (struct location){ .kind = LOCATION_MEMORY,
		                  .size = 8,
		                  .base = is_from_frame_pointer ? RBP : RSP,
		                  .index = NO_REG,
		                  .value = offset };
}
