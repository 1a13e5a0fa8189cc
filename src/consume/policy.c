/* Buffer policies: which of the records are shown, and when. */
#include "consume/internal.h"

bool policy_deliver(struct consumer *consumer, struct raw_record record)
{
	if (policy_shows_all(consumer))
		return decode_shown_record(consumer, record);
	uint64_t room = consumer->options.policy_size ?: consumer->layout->ring_size;
	if (consumer->options.policy == BUFFER_RING) {
		held_push(&consumer->latest, record);
		for (struct raw_record oldest; consumer->latest.size > room;)
			held_pop(&consumer->latest, &oldest);
		return true;
	}
	consumer->filled += record.size;
	if (consumer->filled <= room)
		return decode_shown_record(consumer, record);
	area_stop(consumer->area);
	return true;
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
