/* Merges the lanes' rings by time. */
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "consume/internal.h"

/* A record that claims to be from further ahead than this was not written by the runtime. */
#define FUTURE_NS 1000000000
/* A thread gets its room back in this many steps, so that it works while the consumer does. */
#define ROOM_STEPS 4

void lane_give_room(struct lane_view *view)
{
	struct lane *lane = view->shared;
	view->published_tail = view->tail;
	shared_store(lane->tail, view->tail);
	shared_store(lane->folded, view->folded);
	shared_add(lane->room, 1);
	if (shared_load(lane->waiting))
		syscall(SYS_futex, &lane->room, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static const struct record_header *oldest_record(const struct consumer *consumer,
                                                 const struct lane_view *view)
{
	const struct layout *layout = consumer->layout;
	uint64_t position = view->tail & (layout->ring_size - 8);
	return (const void *)((const uint8_t *)view->shared + layout->ring + position);
}

/* Nothing tells where the next sound record starts, so all that the ring holds is given up. */
static void abandon(struct consumer *consumer, struct lane_view *view)
{
	area_note_damage(consumer->area);
	view->tail = view->head;
}

/* Whether the lane has a record that is due. */
static bool peek(struct consumer *consumer, struct lane_view *view, uint64_t horizon)
{
	if (view->tail == view->head)
		return false;
	view->next_time = shared_load(oldest_record(consumer, view)->time);
	if (view->next_time <= horizon)
		return true;
	if (view->next_time > area_now(consumer->area) + FUTURE_NS)
		abandon(consumer, view);
	else
		consumer->held_back = true;
	return false;
}

static void consume_record(struct consumer *consumer, struct lane_view *view)
{
	const struct record_header *record = oldest_record(consumer, view);
	uint32_t size = shared_load(record->size);
	if (size < sizeof *record || size > record_size_max(consumer->program) ||
	    size > view->head - view->tail) {
		abandon(consumer, view);
		return;
	}
	memcpy(consumer->record, record, size);
	view->tail += size;
	consumer->records_consumed++;
	consumer->source = view;
	bool is_private = area_lane_is_private(consumer->area, view->shared);
	if (!decode_record(consumer, (struct raw_record){ consumer->record, size, is_private }))
		abandon(consumer, view);
	if (view->tail - view->published_tail >= consumer->layout->ring_size / ROOM_STEPS)
		lane_give_room(view);
}

static void sift_down(struct lane_view **heap, size_t count, size_t parent)
{
	for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
		if (child + 1 < count && heap[child + 1]->next_time < heap[child]->next_time)
			child++;
		if (heap[parent]->next_time <= heap[child]->next_time)
			return;
		struct lane_view *lower = heap[parent];
		heap[parent] = heap[child];
		heap[child] = lower;
	}
}

void rings_consume(struct consumer *consumer, uint64_t horizon)
{
	consumer->held_back = false;
	consumer->queue.count = 0;
	vec_for_each(view, &consumer->lanes) {
		view->head = shared_load(view->shared->head);
		if (view->head - view->tail > consumer->layout->ring_size)
			abandon(consumer, view);
		if (peek(consumer, view, horizon))
			vec_push(&consumer->queue, view);
	}

	struct lane_view **heap = consumer->queue.items;
	size_t count = consumer->queue.count;
	for (size_t i = count / 2; i-- > 0;)
		sift_down(heap, count, i);
	while (count) {
		consume_record(consumer, heap[0]);
		if (!peek(consumer, heap[0], horizon))
			heap[0] = heap[--count];
		sift_down(heap, count, 0);
	}
}
