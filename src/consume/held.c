#include "consume/held.h"

#include <string.h>

#include "base/alloc.h"

struct prefix {
	uint32_t size, is_private;
};

void held_push(struct held_records *held, struct raw_record record)
{
	struct buffer *queue = &held->queue;
	if (held->start > queue->size / 2) {
		queue->size -= held->start;
		memmove(queue->bytes, queue->bytes + held->start, queue->size);
		held->start = 0;
	}
	buffer_append(queue, &(struct prefix){ record.size, record.is_private },
	              sizeof(struct prefix));
	memcpy(buffer_extend(queue, align_up(record.size, 8)), record.bytes, record.size);
	held->size += record.size;
}

bool held_pop(struct held_records *held, struct raw_record *record)
{
	if (held->start == held->queue.size)
		return false;
	const struct prefix *prefix = (const void *)(held->queue.bytes + held->start);
	*record = (struct raw_record){ (const uint8_t *)(prefix + 1), prefix->size,
		                       prefix->is_private };
	held->start += sizeof *prefix + align_up(prefix->size, 8);
	held->size -= prefix->size;
	return true;
}

void held_deinit(struct held_records *held)
{
	buffer_deinit(&held->queue);
	*held = (struct held_records){ 0 };
}
