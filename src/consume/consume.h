/* Takes records from all lanes in time order, folds aggregations, and hands both to a sink
 * (output/text.h). It trusts no byte of the area, and calls area_note_damage for those that are
 * wrong. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "area/area.h"
#include "consume/sink.h"

enum buffer_policy {
	BUFFER_BY_DEFAULT,
	BUFFER_SWITCH, /* shows records as they come */
	BUFFER_FILL,   /* ends the run when they add up to the policy's size */
	BUFFER_RING,   /* shows the latest that fit that size, when the run ends */
};

struct consumer_options {
	struct sink *sink; /* borrowed */
	/* Trusted names, which stay valid; NULL for an id that was never defined. */
	const struct probe_names *(*probe_names)(void *argument, uint32_t id);
	/* As names_frame. If it is NULL, frames are bare numbers. */
	void (*name_frame)(void *argument, uint64_t word, uint64_t image, struct frame_name *name);
	/* A fault, drop or stall: one line for stderr, with no prefix and no newline. */
	void (*message)(void *argument, const char *text);
	/* Carries out system(), freopen(), ftruncate() or setopt(). */
	int (*perform)(void *argument, const struct record *record,
	               const struct action_desc *action, const struct value *values,
	               struct error *err);
	void *argument;
	const struct table_options *tables; /* borrowed, and read at each use; NULL for defaults */
	enum buffer_policy policy;
	uint64_t policy_size, specsize; /* 0 for the defaults */
	bool drop_tags;
};

struct consumer;

struct consumer *consumer_create(struct area *area, const struct consumer_options *options);
void consumer_destroy(struct consumer *consumer);

/* Consumes all that is older than the earliest unfinished firing, gives room to those who lack it,
 * and reports drops. Its work is bounded, however fast the targets fire. */
void consumer_poll(struct consumer *consumer);
/* The `consume` for the front end's runner. Its argument is the consumer. */
void consumer_make_room(void *argument);
/* Consumes everything, for when no target fires any more: call it before END and after. Firings
 * still in flight get a moment to finish. */
void consumer_drain(struct consumer *consumer);
/* The end of the run: drains, then prints a newline and the aggregations that printa never did,
 * and flushes. */
void consumer_finish(struct consumer *consumer);

/* How long after the coming poll the next one is due: `interval`, or far later once nothing has
 * been recorded for a while. Then a record or a drop rings the bell. */
int64_t consumer_next_poll(struct consumer *consumer, int64_t interval);
/* Flushes the sink and sleeps until area_ring_bell (a ring is half full, a table is full, exit()
 * was called), a signal, or the timeout; a negative one is none. A few records ring no bell, so the
 * timeout is how late they may show. The sleep is cut short while records are being held back. */
void consumer_wait(struct consumer *consumer, int64_t timeout_ns);

/* Whether the script has called exit(), and with what, the last time. */
bool consumer_exited(const struct consumer *consumer, int *status);
bool consumer_has_waiters(const struct consumer *consumer);
/* The errno of the first write that failed, or 0. From then on output is discarded. */
int consumer_output_error(const struct consumer *consumer);
