/* The calling conventions of System V and of Go. */
#include "x86_64/engine/location.h"

#include "x86_64/encode/encode.h"

enum {
	VECTOR_ARGUMENTS = 8
};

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

void locations_of_parameters(const struct parameter_form *parameters, size_t count,
                             struct location args[PROBE_ARGS_MAX])
{
	struct location words[PROBE_ARGS_MAX];
	int registers = conventions[CONVENTION_C].arguments.count;
	int64_t used_registers = 0, used_slots = 0;
	uint8_t used_vectors = 0;
	locations_at_entry(CONVENTION_C, words);
	for (size_t i = 0; i < count; i++) {
		if (parameters[i].is_floating && used_vectors < VECTOR_ARGUMENTS)
			args[i] = (struct location){ .kind = LOCATION_VECTOR,
				                     .base = used_vectors++ };
		else if (!parameters[i].is_floating && used_registers < registers)
			args[i] = words[used_registers++];
		else
			args[i] = location_in_stack(false, 8 * ++used_slots);
		args[i].size = parameters[i].size;
		args[i].is_signed = parameters[i].is_signed;
	}
}

struct location location_in_stack(bool is_from_frame_pointer, int64_t offset)
{
	return (struct location){ .kind = LOCATION_MEMORY,
		                  .size = 8,
		                  .base = is_from_frame_pointer ? RBP : RSP,
		                  .index = NO_REG,
		                  .value = offset };
}
