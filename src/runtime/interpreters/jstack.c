/* jstack(): the native frames, with the interpreted ones in their places. */
#include "runtime/interpreters/reader.h"
#include "runtime/unwind/walk.h"

/* A frame that seems larger has its caller on another stack. */
#define FRAME_SIZE_MAX (1 << 20)

_Static_assert(sizeof(struct mixed_stack) <= JSTACK_WORKSPACE_SIZE, "it must fit its room");

uint32_t mixed_frame_holding(const struct mixed_stack *stack, uint32_t first, uint64_t address)
{
	for (uint32_t i = first; i + 1 < stack->native_count; i++) {
		uint64_t start = stack->natives[i].sp, size = stack->natives[i + 1].sp - start;
		if (address - start < size && size <= FRAME_SIZE_MAX)
			return i;
	}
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

static void walk_native_frames(struct mixed_stack *stack)
{
	struct walk walk;
	stack->native_count = 0;
	stack->cut = STACK_TOO_DEEP;
	for (walk_begin(&walk, stack->context); walk_next(&walk);) {
		if (stack->native_count == stack->limit)
			return;
		stack->natives[stack->native_count++] =
			(struct native_frame){ walk.word, walk.pc - !frame_is_exact(walk.word),
			                       walk.sp };
	}
	stack->cut = walk.cut;
}

static uint64_t *put_merged(const struct mixed_stack *stack, uint64_t *cursor)
{
	uint32_t total = stack->native_count + stack->interpreted_count;
	uint32_t count = smaller(total, stack->limit);
	for (uint32_t native = 0, interpreted = 0; native + interpreted < count;) {
		uint64_t *word = &cursor[1 + native + interpreted];
		const struct interpreted_frame *next = &stack->interpreted[interpreted];
		if (interpreted < stack->interpreted_count && next->native <= native) {
			*word = next->word;
			interpreted++;
		} else {
			*word = stack->natives[native++].word;
		}
	}
	if (total > count || stack->overflows)
		return stack_finish(cursor, count, STACK_TOO_DEEP);
	return stack_finish(cursor, count,
	                    stack->is_broken && !stack->cut ? STACK_TORN : stack->cut);
}

uint64_t *rt_put_jstack(uint64_t *cursor, uint64_t frames)
{
	if (!has_interpreters())
		return rt_put_ustack(cursor, frames);
	struct context *context = current_context();
	struct mixed_stack *stack = from_gs(context, context->runtime.layout.jstack_workspace);
	uint64_t fault = context->fault, fault_value = context->fault_value;
	stack->context = context;
	stack->limit = frames;
	stack->interpreted_count = 0;
	stack->overflows = stack->is_broken = false;
	walk_native_frames(stack);
	if (stack->native_count)
		read_interpreted_frames(stack);
	context->fault = fault;
	context->fault_value = fault_value;
	return put_merged(stack, cursor);
}
