/* A firing reads the clock once. */
#pragma once

#include "runtime/guest.h"

/* The consumer prints nothing later than what it finds in lane.firing. So that a thread which
 * loses its CPU just after reading the clock is not overtaken, a time that cannot be too late goes
 * there first. There is no fence: the consumer gives that store time to land instead.
 *
 * `slow_clock` may be NULL if the caller has seen that the ticks can be used. */
static ALWAYS_INLINE uint64_t firing_time(struct context *context, uint64_t (*slow_clock)(void))
{
	struct runtime_state *state = &context->runtime;
	struct lane *lane = lane_of(context);
	uint64_t time = shared_load(lane->firing);
	if (time >= FIRING_TIME_MIN)
		return time;

	uint64_t earliest = state->last_time + 1;
	shared_store(lane->firing, earliest);
	time = !slow_clock || likely(state->clock.scale)
	               ? clock_from_ticks(&state->clock, cpu_ticks())
	               : slow_clock();
	if (time < earliest)
		time = earliest;
	state->last_time = time;
	shared_store(lane->firing, time);
	return time;
}
