#include "abi/moved_code.h"

/* See trace/preemption.h. It runs on the goroutine's stack, whether or not the gate is open. */
void rt_resume_preempted(uint64_t *pc, const struct moved_code *moved);

void rt_resume_preempted(uint64_t *pc, const struct moved_code *moved)
{
	uint64_t wanted = *pc - moved->base;
	for (uint64_t low = 0, high = moved->count; low < high;) {
		uint64_t middle = low + (high - low) / 2;
		const struct moved_instruction *instruction = &moved->instructions[middle];
		if (instruction->offset == wanted) {
			*pc = (uint64_t)moved - instruction->copy_distance;
			return;
		}
		if (instruction->offset < wanted)
			low = middle + 1;
		else
			high = middle;
	}
}
