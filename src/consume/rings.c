/* Merges the lanes' rings by time. */
#include <linux/futex.h>
#include <sys/param.h>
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
	view->next_time =
		shared_load(ring_record(consumer->layout, view->shared, view->tail)->time);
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
	const struct record_header *record =
		ring_record(consumer->layout, view->shared, view->tail);
	uint32_t size = shared_load(record->size);
	if (size < sizeof *record || size > record_size_max(consumer->program) ||
	    size > view->head - view->tail) {
		abandon(consumer, view);
		return;
	}
	memcpy(consumer->record, record, size);
	view->tail += size;
	consumer->bytes_consumed += size;
	consumer->source = view;
	if (!decode_record(consumer,
	                   (struct raw_record){ consumer->record, size, view->is_private }))
		abandon(consumer, view);
}

/* One record or more of the lane at the heap's top, and none that another lane's should precede. */
static void consume_earliest(struct consumer *consumer, struct lane_view **heap, size_t count,
                             uint64_t horizon)
{
	struct lane_view *view = heap[0];
	uint64_t until = horizon, step = consumer->layout->ring_size / ROOM_STEPS;
	for (size_t child = 1; child <= 2 && child < count; child++)
		until = MIN(until, heap[child]->next_time);
	if (!consumer->lines || !lines_print(consumer, view, until, view->published_tail + step))
		consume_record(consumer, view);
	if (view->tail - view->published_tail >= step)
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
		consume_earliest(consumer, heap, count, horizon);
		if (!peek(consumer, heap[0], horizon))
			heap[0] = heap[--count];
		sift_down(heap, count, 0);
	}
}
