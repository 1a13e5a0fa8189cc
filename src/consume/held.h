/* A queue of records that are not to be shown yet. A zeroed one is empty. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

struct raw_record {
	const uint8_t *bytes; /* in the tracer's own memory */
	uint32_t size;
	bool is_private; /* it came through a lane that no target can write to */
};

struct held_records {
	struct buffer queue;
	size_t start;
	uint64_t size; /* of the records alone */
};

void held_push(struct held_records *held, struct raw_record record);
/* Takes the oldest, whose bytes stay until the next push. Returns false if there is none. */
bool held_pop(struct held_records *held, struct raw_record *record);
void held_deinit(struct held_records *held);
