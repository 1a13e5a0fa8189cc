/* jstack(): the native frames, with the interpreted ones in their places. */
#include "runtime/interpreters/reader.h"

_Static_assert(sizeof(struct mixed_stack) <= JSTACK_WORKSPACE_SIZE, "it must fit its room");

uint32_t mixed_frame_holding(const struct mixed_stack *stack, uint32_t first, uint64_t address)
{
	for (uint32_t i = first; i + 1 < stack->native_count; i++)
		if (address >= stack->natives[i].sp && address < stack->natives[i + 1].sp)
			return i;
	return stack->native_count;
}

/* They are kept in order, so that several interpreters can share a stack. */
bool mixed_add(struct mixed_stack *stack, uint32_t native, uint32_t text, uint32_t line)
{
	uint32_t at = stack->interpreted_count;
	while (at && stack->interpreted[at - 1].native > native)
		at--;
	if (at + native >= stack->limit) {
		stack->overflows = true;
		return false;
	}
	if (stack->interpreted_count < stack->limit)
		stack->interpreted_count++;
	for (uint32_t i = stack->interpreted_count - 1; i > at; i--)
		stack->interpreted[i] = stack->interpreted[i - 1];
	stack->interpreted[at] =
		(struct interpreted_frame){ frame_interpreted(text, line), native };
	return true;
}

uint64_t *rt_put_jstack(uint64_t *cursor, uint64_t frames)
{
	return rt_put_ustack(cursor, frames);
}
