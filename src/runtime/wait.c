/* All the waiting that a firing does. Each sleep is short, and is followed by a look at the gate.
 */
#include <linux/futex.h>

#include "runtime/guest.h"
#include "runtime/x86_64/syscall.h"

#define ROOM_SLEEP_NS 20000000
#define BRIEF_ROOM_SLEEPS 5
/* Enough to outlast a stalled thread, which the consumer passes after a second. */
#define CONSUME_ROUNDS 10000

#define LOCK_SPINS 64
#define LOCK_SLEEP_NS 50000
#define LOCK_SLEEPS 10000
#define BRIEF_LOCK_SLEEPS 500

void ring_bell(struct context *context)
{
	struct area_header *header = header_of(context);
	if (shared_load(header->wants_bell))
		shared_store(header->wants_bell, 0);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	if (shared_load(header->bell) != BELL_RUNG &&
	    shared_swap(header->bell, BELL_RUNG) == BELL_SLEEPING)
		raw_syscall(__NR_futex, (long)&header->bell, FUTEX_WAKE, 1, 0, 0, 0);
}

void count_drop(struct context *context, enum drop_kind kind)
{
	struct lane *lane = lane_of(context);
	shared_store(lane->drop_cpu, rt_cpu());
	shared_store(lane->drops[kind], lane->drops[kind] + 1);
	rouse_consumer(context);
}

/* Once the gate has closed a thread still waits for a moment, or every run that ends while its
 * targets are busy would lose their last records. */
static bool must_hurry(const struct context *context)
{
	const struct runtime_state *state = &context->runtime;
	if (state->in_tracer)
		return state->patience == PATIENCE_BRIEF;
	return !gate_is_open(&header_of(context)->engine.gate);
}

static bool tracer_has_died(const struct context *context)
{
	return shared_load(header_of(context)->engine.gate.owner) & FUTEX_OWNER_DIED;
}

static bool sleep_for_room(struct context *context, bool (*has_room)(struct context *, uint64_t),
                           uint64_t need)
{
	struct lane *lane = lane_of(context);
	for (int hurried_sleeps = 0;;) {
		uint32_t room = shared_load(lane->room);
		shared_swap(lane->waiting, 1);
		if (has_room(context, need))
			return true;
		ring_bell(context);
		if (must_hurry(context)) {
			if (tracer_has_died(context) || hurried_sleeps++ == BRIEF_ROOM_SLEEPS)
				context->runtime.hopeless_room = room + (uint64_t)1;
			if (context->runtime.hopeless_room == room + (uint64_t)1)
				return false;
		}
		struct kernel_time timeout = { 0, ROOM_SLEEP_NS };
		raw_syscall(__NR_futex, (long)&lane->room, FUTEX_WAIT, room, (long)&timeout, 0, 0);
	}
}

static bool consume_for_room(struct context *context, bool (*has_room)(struct context *, uint64_t),
                             uint64_t need)
{
	const struct runtime_state *state = &context->runtime;
	shared_store(lane_of(context)->waiting, 1);
	for (int round = 0; round < CONSUME_ROUNDS; round++) {
		state->consume(state->consume_argument);
		if (has_room(context, need))
			return true;
	}
	return false;
}

bool wait_for_room(struct context *context, bool (*has_room)(struct context *, uint64_t),
                   uint64_t need)
{
	const struct runtime_state *state = &context->runtime;
	if (state->patience == PATIENCE_NONE) {
		ring_bell(context);
		return false;
	}
	bool found = state->patience == PATIENCE_CONSUMER
	                     ? consume_for_room(context, has_room, need)
	                     : sleep_for_room(context, has_room, need);
	shared_store(lane_of(context)->waiting, 0);
	return found;
}

/* A holder that has been stopped costs each thread one whole wait, not one for each firing: the
 * serial number in the lock tells that it is still the same hold. */
static OUT_OF_LINE bool lock_contended(struct context *context, struct array_table *table,
                                       uint64_t mine)
{
	for (int sleeps = 0;; sleeps++) {
		uint64_t holder = 0;
		for (int spin = 0; spin < LOCK_SPINS; spin++) {
			holder = shared_load(table->lock);
			if (!holder && shared_replace(table->lock, 0, mine))
				return true;
			if (holder && holder == context->runtime.hopeless_lock)
				return false;
			cpu_relax();
		}
		if (shared_load(table->seal) != AREA_SEAL)
			return false; /* the lock is a wild write's, and nobody will release it */
		if (sleeps >= (must_hurry(context) ? BRIEF_LOCK_SLEEPS : LOCK_SLEEPS)) {
			context->runtime.hopeless_lock = holder;
			return false;
		}
		struct kernel_time pause = { 0, LOCK_SLEEP_NS };
		/* Not nanosleep: each kind of call is one more that a seccomp filter must allow. */
		const uint32_t never_woken = 0;
		raw_syscall(__NR_futex, (long)&never_woken, FUTEX_WAIT, 0, (long)&pause, 0, 0);
	}
}

bool lock_acquire(struct context *context, struct array_table *table)
{
	struct runtime_state *state = &context->runtime;
	uint64_t mine = (uint64_t)++state->lock_count << 32 | (state->lane_number + 1);
	return shared_replace(table->lock, 0, mine) || lock_contended(context, table, mine);
}
