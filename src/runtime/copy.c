/* bcopy(): from anywhere into memory that a script may write. */
#include "runtime/guest.h"

/* A pointer that is good in itself, but has too little behind it, is the size's fault. */
static char *room_at(struct context *context, uint64_t pointer, uint64_t size)
{
	struct span span = follow(context, pointer, size != 0);
	if (span.start && size > span.size) {
		raise_fault(context, FAULT_BAD_SIZE, size);
		return NULL;
	}
	return span.start;
}

uint64_t rt_bcopy(uint64_t source, uint64_t destination, uint64_t size)
{
	struct context *context = current_context();
	char *to = room_at(context, destination, size);
	if (!to)
		return false;
	if (destination - source >= size)
		return read_through(context, to, source, size);
	const char *from = room_at(context, source, size);
	while (from && size--)
		to[size] = from[size];
	return from != NULL;
}

uint64_t rt_bcopy_string(const struct string *source, uint64_t destination, uint64_t size)
{
	struct context *context = current_context();
	char *to = room_at(context, destination, size);
	if (!to)
		return false;
	for (uint64_t i = 0; i < size; i++)
		to[i] = i < source->length ? source->text[i] : '\0';
	return true;
}
