/* Speculations. What they hold travels through the rings, and waits in the consumer. All that
 * threads share is one counter for each id, which is odd while the id is taken, so there is no lock
 * and an id is free again the moment that it is committed or discarded. */
#include "runtime/guest.h"

/* No token is this small. */
#define NOTHING_ENDED 1

static uint32_t *generation_of(const struct context *context, uint64_t id)
{
	return (uint32_t *)from_area(context, context->runtime.layout.speculations) + (id - 1);
}

uint64_t rt_speculation(void)
{
	struct context *context = current_context();
	for (uint64_t id = 1; id <= context->runtime.layout.speculation_count; id++) {
		uint32_t *place = generation_of(context, id), generation = shared_load(*place);
		if (generation % 2 == 0 && shared_replace(*place, generation, generation + 1))
			return id;
	}
	count_drop(context, DROP_NO_SPECULATION);
	return 0;
}

uint64_t rt_speculation_token(uint64_t id)
{
	const struct context *context = current_context();
	if (id - 1 >= context->runtime.layout.speculation_count)
		return 0;
	rt_timestamp(); /* from here on, the consumer holds back a later commit */
	uint32_t generation = shared_load(*generation_of(context, id));
	return generation % 2 ? SPECULATION_TOKEN(id, generation) : 0;
}

uint64_t rt_speculation_end(uint64_t id)
{
	struct context *context = current_context();
	if (id > context->runtime.layout.speculation_count)
		return raise_fault(context, FAULT_ILLEGAL_OPERATION, id);
	uint64_t token = rt_speculation_token(id);
	uint32_t generation = SPECULATION_GENERATION(token);
	if (token && shared_replace(*generation_of(context, id), generation, generation + 1))
		return token;
	return NOTHING_ENDED;
}

void rt_speculation_report(uint32_t clause, uint64_t action, uint64_t token)
{
	if (token == NOTHING_ENDED)
		return;
	uint64_t *cursor = rt_record_begin(clause, 2 * sizeof *cursor);
	*cursor++ = action;
	*cursor++ = token;
	rt_record_commit(cursor);
}
