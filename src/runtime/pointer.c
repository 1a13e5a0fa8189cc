/* D pointers (abi/value.h), and the scratch space that alloca() and copyin() hand out. */
#include "runtime/guest.h"

static struct span space_of(struct context *context, uint64_t pointer)
{
	const struct layout *layout = &context->runtime.layout;
	switch (pointer >> POINTER_TAG_SHIFT) {
	case POINTER_SCRATCH:
		return (struct span){ from_gs(context, layout->scratch), context->scratch_used };
	case POINTER_GLOBALS:
		return (struct span){ from_area(context, AREA_GLOBALS), layout->globals_size };
	case POINTER_THREAD:
		return (struct span){ from_gs(context, GS_THREAD_VARIABLES), layout->thread_size };
	case POINTER_LOCALS:
		return (struct span){ from_gs(context, layout->strings_end),
			              layout->open_locals_size };
	default:
		return (struct span){ NULL, 0 };
	}
}

struct span follow(struct context *context, uint64_t pointer, uint64_t size)
{
	struct span space = space_of(context, pointer);
	uint64_t offset = pointer & (((uint64_t)1 << POINTER_TAG_SHIFT) - 1);
	if (space.start && offset <= space.size && size <= space.size - offset)
		return (struct span){ space.start + offset, space.size - offset };
	raise_fault(context, FAULT_BAD_ADDRESS, pointer);
	return (struct span){ NULL, 0 };
}

bool read_through(struct context *context, void *to, uint64_t pointer, uint64_t size)
{
	if (!is_tagged(pointer))
		return target_read(context, to, pointer, size);
	struct span from = follow(context, pointer, size);
	if (from.start)
		copy_bytes(to, from.start, size);
	return from.start;
}

const struct string *copy_in_string(uint64_t pointer, uint64_t limit)
{
	struct context *context = current_context();
	if (likely(!is_tagged(pointer)))
		return target_string(context, pointer, limit);
	struct span from = follow(context, pointer, 1);
	return from.start ? string_from(context, from.start, smaller(limit, from.size)) : NULL;
}

static uint64_t scratch_take(struct context *context, uint64_t size)
{
	uint64_t used = context->scratch_used;
	if (size > context->runtime.layout.scratch_size - used)
		return raise_fault(context, FAULT_NO_SCRATCH, size);
	context->scratch_used = used + (size + 7) / 8 * 8;
	return POINTER_INTO(POINTER_SCRATCH, used);
}

static void zero_from(struct context *context, uint64_t pointer)
{
	struct span rest = follow(context, pointer, 0);
	for (uint64_t i = 0; i < rest.size / 8; i++)
		((uint64_t *)rest.start)[i] = 0;
}

uint64_t rt_alloca(uint64_t size)
{
	struct context *context = current_context();
	uint64_t pointer = scratch_take(context, size);
	if (pointer)
		zero_from(context, pointer);
	return pointer;
}

uint64_t rt_string_address(const struct string *string)
{
	struct context *context = current_context();
	uint64_t pointer = rt_alloca(context->runtime.layout.strsize + (uint64_t)1);
	if (pointer)
		copy_bytes(follow(context, pointer, 0).start, string->text, string->length);
	return pointer;
}

uint64_t rt_copyin(uint64_t pointer, uint64_t size)
{
	struct context *context = current_context();
	uint64_t copy = scratch_take(context, size);
	if (!copy)
		return 0;
	zero_from(context, copy + size / 8 * 8);
	return rt_copyinto(pointer, size, copy) ? copy : 0;
}

uint64_t rt_copy(uint64_t destination, uint64_t source, uint64_t size)
{
	struct context *context = current_context();
	struct span to = follow(context, destination, size);
	return to.start && read_through(context, to.start, source, size);
}

uint64_t rt_copyinto(uint64_t pointer, uint64_t size, uint64_t destination)
{
	return rt_copy(destination, pointer, size);
}

uint64_t *rt_put_bytes(uint64_t *cursor, uint64_t pointer, uint64_t size)
{
	cursor[0] = size;
	cursor[1 + size / 8] = 0;
	if (!read_through(current_context(), cursor + 1, pointer, size))
		return NULL;
	return cursor + STRING_SIZE(size) / 8;
}

struct loaded rt_load(uint64_t pointer, uint64_t size)
{
	uint64_t value = 0;
	bool ok = read_through(current_context(), &value, pointer, smaller(size, sizeof value));
	return (struct loaded){ value, ok };
}

uint64_t rt_store(uint64_t pointer, uint64_t size, uint64_t value)
{
	struct span to = follow(current_context(), pointer, size);
	if (to.start)
		copy_bytes(to.start, &value, smaller(size, sizeof value));
	return to.start != NULL;
}

uint64_t rt_store_text(uint64_t pointer, uint64_t size, const struct string *string)
{
	struct span to = follow(current_context(), pointer, size);
	if (!to.start)
		return 0;
	uint64_t length = smaller(string->length, size);
	copy_bytes(to.start, string->text, length);
	zero_bytes(to.start + length, size - length);
	return 1;
}
