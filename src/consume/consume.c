/* When to consume, and how far. */
#include <linux/futex.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "consume/internal.h"

#define MILLISECOND ((int64_t)1000000)
#define SECOND (1000 * MILLISECOND)
/* A thread announces a firing with a plain store, and then reads the clock. This is many times
 * longer than a CPU holds a store back; were it not, two records might swap places, no worse. */
#define STORE_DELAY_NS 3000
#define STALL_NS SECOND
/* The most that one poll adds to a stall: time in which the consumer was away does not count. */
#define STALL_STEP_NS (100 * MILLISECOND)
#define RETRY_NS (MILLISECOND / 5)
#define DRAIN_PATIENCE_NS (200 * MILLISECOND)
#define DROP_REPORT_INTERVAL_NS SECOND

struct consumer *consumer_create(struct area *area, const struct consumer_options *options)
{
	static const struct table_options default_tables;
	const struct program_desc *program = area_program(area);
	uint32_t values_max = 1;
	for (uint32_t i = 0; i < program->action_count; i++)
		values_max = MAX(values_max, program->actions[i].value_count);

	struct consumer *consumer = xcalloc(1, sizeof *consumer);
	consumer->area = area;
	consumer->program = program;
	consumer->layout = area_layout(area);
	consumer->options = *options;
	if (!options->tables)
		consumer->options.tables = &default_tables;
	totals_create(consumer);
	consumer->record = xcalloc(1, record_size_max(program));
	consumer->values = xcalloc(values_max, sizeof *consumer->values);
	lines_compile(consumer);
	return consumer;
}

void consumer_destroy(struct consumer *consumer)
{
	if (!consumer)
		return;
	vec_for_each(view, &consumer->lanes) {
		buffer_deinit(&view->bank_seen);
		buffer_deinit(&view->keyless_seen);
	}
	totals_destroy(consumer);
	frames_deinit(consumer);
	speculations_deinit(consumer);
	held_deinit(&consumer->latest);
	vec_deinit(&consumer->lanes);
	vec_deinit(&consumer->queue);
	buffer_deinit(&consumer->key);
	free(consumer->record);
	free(consumer->values);
	arena_deinit(&consumer->line_storage);
	free(consumer);
}

static void find_new_lanes(struct consumer *consumer)
{
	while (consumer->lanes.count < area_lanes_used(consumer->area)) {
		struct lane *lane = area_lane(consumer->area, consumer->lanes.count);
		vec_push(&consumer->lanes, (struct lane_view){ .shared = lane,
		                                               .is_private = area_lane_is_private(
								       consumer->area, lane) });
	}
}

/* The time before which no firing that is still to commit can have begun. A firing that has not
 * read the clock yet will read a later one. */
static uint64_t find_horizon(struct consumer *consumer, uint64_t now)
{
	while (area_now(consumer->area) < now + STORE_DELAY_NS)
		continue;
	find_new_lanes(consumer);
	uint64_t horizon = now;
	vec_for_each(view, &consumer->lanes) {
		uint64_t firing = shared_load(view->shared->firing);
		if (firing != view->firing_time)
			view->stalled_for = 0;
		view->firing_time = firing >= FIRING_TIME_MIN && firing <= now ? firing : 0;
		if (!view->firing_time || view->stalled_for >= STALL_NS)
			continue;
		/* A firing's records go together, so that they see one snapshot of the
		 * aggregations, unless it cannot finish until they have made room. */
		horizon = MIN(horizon, shared_load(view->shared->waiting) ? firing : firing - 1);
	}
	return horizon;
}

/* A thread that waits for room behind an earlier firing is not to blame for its own delay. */
static void watch_for_stalls(struct consumer *consumer, uint64_t horizon, uint64_t elapsed)
{
	vec_for_each(view, &consumer->lanes) {
		if (!view->firing_time || view->stalled_for >= STALL_NS ||
		    (view->firing_time > horizon && shared_load(view->shared->waiting)))
			continue;
		view->stalled_for += MIN(elapsed, STALL_STEP_NS);
		if (view->stalled_for < STALL_NS)
			continue;
		const struct context *context = (const struct context *)view->shared - 1;
		report(consumer,
		       "thread %d has stalled inside a clause; its record may come out of order",
		       shared_load(context->tid));
	}
}

static void consume_until(struct consumer *consumer, uint64_t horizon)
{
	area_check(consumer->area);
	for (uint32_t lane = 0; lane < consumer->lanes.count; lane++)
		area_check_lane(consumer->area, lane);
	consumer->has_snapshot = false;
	rings_consume(consumer, horizon);
	vec_for_each(view, &consumer->lanes) {
		fold_full_bank(consumer, view);
		bool overwritten = shared_load(view->shared->tail) != view->published_tail ||
		                   shared_load(view->shared->folded) != view->folded;
		if (overwritten)
			area_note_damage(consumer->area);
		if (overwritten || view->tail != view->published_tail)
			lane_give_room(view);
	}
}

void consumer_poll(struct consumer *consumer)
{
	uint64_t now = area_now(consumer->area);
	uint64_t horizon = find_horizon(consumer, now);
	consume_until(consumer, horizon);
	if (consumer->held_back)
		watch_for_stalls(consumer, horizon, now - consumer->polled_at);
	consumer->polled_at = now;
	/* What is merely newer than this poll holds nobody up. */
	consumer->held_back &= horizon < now;

	if (now - consumer->drops_reported_at >= DROP_REPORT_INTERVAL_NS) {
		report_drops(consumer);
		consumer->drops_reported_at = now;
	}
}

static void pause_briefly(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = RETRY_NS }, NULL);
}

void consumer_make_room(void *argument)
{
	struct consumer *consumer = argument;
	uint64_t consumed = consumer->bytes_consumed;
	consumer_poll(consumer);
	if (consumer->held_back && consumer->bytes_consumed == consumed)
		pause_briefly();
}

static bool any_lane_is_firing(struct consumer *consumer)
{
	vec_for_each(view, &consumer->lanes) {
		uint64_t firing = shared_load(view->shared->firing);
		if (firing && firing != FIRING_PARKED)
			return true;
	}
	return false;
}

void consumer_drain(struct consumer *consumer)
{
	find_new_lanes(consumer);
	for (int64_t waited = 0; waited < DRAIN_PATIENCE_NS && any_lane_is_firing(consumer);
	     waited += RETRY_NS) {
		consumer_poll(consumer);
		pause_briefly();
	}
	consume_until(consumer, area_now(consumer->area) + SECOND);
	policy_end(consumer);
	report_drops(consumer);
}

void consumer_finish(struct consumer *consumer)
{
	struct sink *sink = consumer->options.sink;
	consumer_drain(consumer);
	fold_everything(consumer);
	sink->run_end(sink);
	totals_print_rest(consumer);
	sink->flush(sink);
}

void consumer_wait(struct consumer *consumer, int64_t timeout_ns)
{
	uint32_t *bell = &area_header(consumer->area)->bell;
	if (consumer->held_back && (timeout_ns < 0 || timeout_ns > RETRY_NS))
		timeout_ns = RETRY_NS;
	/* Always timed: with SA_RESTART, a signal would not end an untimed wait. */
	if (timeout_ns < 0)
		timeout_ns = INT64_MAX / 2;

	consumer->options.sink->flush(consumer->options.sink);
	if (shared_replace(*bell, BELL_QUIET, BELL_SLEEPING)) {
		struct timespec timeout = { timeout_ns / SECOND, timeout_ns % SECOND };
		syscall(SYS_futex, bell, FUTEX_WAIT, BELL_SLEEPING, &timeout, NULL, 0);
	}
	shared_swap(*bell, BELL_QUIET);
}

bool consumer_exited(const struct consumer *consumer, int *status)
{
	const struct area_header *header = area_header(consumer->area);
	if (shared_load(header->exited) != EXIT_MARK)
		return false;
	if (status)
		*status = shared_load(header->exit_status);
	return true;
}

bool consumer_has_waiters(const struct consumer *consumer)
{
	for (uint32_t lane = 0; lane < area_lanes_used(consumer->area); lane++)
		if (shared_load(area_lane(consumer->area, lane)->waiting))
			return true;
	return false;
}

int consumer_output_error(const struct consumer *consumer)
{
	return consumer->options.sink->error;
}
