/* Buffer policies: which of the records are shown, and when. */
#include "consume/internal.h"

bool policy_deliver(struct consumer *consumer, struct raw_record record)
{
	enum buffer_policy policy = consumer->is_ending ? BUFFER_SWITCH : consumer->options.policy;
	uint64_t room = consumer->options.policy_size ?: consumer->layout->ring_size;
	if (policy == BUFFER_RING) {
		held_push(&consumer->latest, record);
		for (struct raw_record oldest; consumer->latest.size > room;)
			held_pop(&consumer->latest, &oldest);
		return true;
	}
	if (policy == BUFFER_FILL) {
		consumer->filled += record.size;
		if (consumer->filled > room) {
			area_stop(consumer->area);
			return true;
		}
	}
	return decode_shown_record(consumer, record);
}

void policy_end(struct consumer *consumer)
{
	consumer->is_ending = true;
	if (!consumer->latest.size)
		return;
	/* As at the start of a pass over the rings. Only BEGIN, in the first lane, needs the
	 * source. */
	consumer->has_snapshot = false;
	consumer->source = consumer->lanes.items;
	for (struct raw_record record; held_pop(&consumer->latest, &record);)
		if (!decode_shown_record(consumer, record))
			area_note_damage(consumer->area);
}
