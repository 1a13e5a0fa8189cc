/* Stacks without a walker: empty, and cut short. A symbol is its address. */
#include "abi/stack.h"
#include "runtime/guest.h"

__attribute__((weak)) uint64_t *rt_put_ustack(uint64_t *cursor, uint64_t frames)
{
	(void)frames;
	cursor[1] = frame_make(FRAME_CUT, STACK_UNWALKABLE);
	return stack_close(cursor, 1);
}

__attribute__((weak)) uint64_t *rt_put_jstack(uint64_t *cursor, uint64_t frames)
{
	return rt_put_ustack(cursor, frames);
}

__attribute__((weak)) uint64_t *rt_put_symbol(uint64_t *cursor, uint64_t address)
{
	cursor[1] = frame_make(FRAME_ADDRESS, address) | FRAME_EXACT;
	return stack_close(cursor, 1);
}

__attribute__((weak)) uint64_t rt_ustackdepth(void)
{
	return 0;
}
