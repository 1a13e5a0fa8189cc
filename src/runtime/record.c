/* A lane's ring of records. A record is written in place and committed by one store to the head.
 * One that starts near the end runs on into spare room there, so it is never in two pieces. */
#include "runtime/firing_time.h"
#include "runtime/guest.h"

/* No thread moves to another CPU, and fires there, in less time. */
#define SAME_CPU_NS 1000
/* The consumer has had the ring's lines in its cache, and they take a while to come back. */
#define WRITE_AHEAD 512

static uint64_t ring_capacity(const struct context *context)
{
	const struct runtime_state *state = &context->runtime;
	uint64_t size = state->layout.ring_size;
	return state->in_tracer ? size : size - size / RESERVE_SHARE;
}

static bool ring_has_room(struct context *context, uint64_t size)
{
	struct lane *lane = lane_of(context);
	uint64_t used = shared_load(lane->head) - shared_load(lane->tail);
	return used <= ring_capacity(context) - size;
}

static OUT_OF_LINE bool ring_make_room(struct context *context, uint64_t size)
{
	if (!ring_has_room(context, size) && !wait_for_room(context, ring_has_room, size))
		return false;

	struct runtime_state *state = &context->runtime;
	struct lane *lane = lane_of(context);
	uint64_t head = shared_load(lane->head), tail = shared_load(lane->tail);
	uint64_t half = state->layout.ring_size / 2;
	if (head + size - tail <= half) {
		state->ring_limit = tail + half;
		return true;
	}
	ring_bell(context);
	state->ring_limit = smaller(tail + ring_capacity(context), head + half / 4);
	return true;
}

/* Asking the CPU for its number can cost more than all the rest of a record. */
static OUT_OF_LINE uint64_t *note_cpu(struct runtime_state *state, struct record_header *record)
{
	record->cpu = state->cpu = rt_cpu();
	return (uint64_t *)(record + 1);
}

static ALWAYS_INLINE uint64_t *begin_at(struct context *context, int64_t offset, uint32_t clause,
                                        uint64_t time)
{
	struct runtime_state *state = &context->runtime;
	struct record_header *record = from_gs(context, offset);
	state->record = (uint64_t)record;
	cpu_prefetch_to_write((char *)record + WRITE_AHEAD);
	record->time = time;
	record->probe = context->probe;
	record->pid = context->pid;
	record->tid = context->tid;
	record->clause = clause;
	record->fault = 0;

	uint64_t since_last = time - state->cpu_known_at;
	state->cpu_known_at = time;
	/* The tracer's clauses run for one thread after another. */
	if (unlikely(since_last >= SAME_CPU_NS || state->in_tracer))
		return note_cpu(state, record);
	record->cpu = state->cpu;
	return (uint64_t *)(record + 1);
}

static int64_t head_offset(const struct layout *layout, uint64_t head)
{
	return layout->ring + (head & (layout->ring_size - 8));
}

static OUT_OF_LINE uint64_t *begin_slowly(struct context *context, uint32_t clause, uint64_t need)
{
	const struct runtime_state *state = &context->runtime;
	uint64_t head = shared_load(lane_of(context)->head);
	bool has_room = head + need <= state->ring_limit || ring_make_room(context, need);
	return begin_at(context,
	                has_room ? head_offset(&state->layout, head) : state->layout.discard,
	                clause, rt_timestamp());
}

/* The usual path calls nothing, and so saves no register. */
uint64_t *rt_record_begin(uint32_t clause, uint32_t size)
{
	struct context *context = current_context();
	const struct runtime_state *state = &context->runtime;
	uint64_t need = sizeof(struct record_header) + size;
	uint64_t head = shared_load(lane_of(context)->head);
	if (unlikely(head + need > state->ring_limit || !state->clock.scale))
		return begin_slowly(context, clause, need);
	return begin_at(context, head_offset(&state->layout, head), clause,
	                firing_time(context, NULL));
}

void rt_record_commit(const uint64_t *cursor)
{
	struct context *context = current_context();
	struct record_header *record = (struct record_header *)context->runtime.record;
	if (unlikely(record == from_gs(context, context->runtime.layout.discard))) {
		count_drop(context, DROP_RECORD);
		return;
	}
	struct lane *lane = lane_of(context);
	uint32_t size = (uint64_t)cursor - (uint64_t)record;
	record->size = size;
	shared_store(lane->head, lane->head + size);
	rouse_consumer(context);
}

/* The status has its own place, so that it survives a dropped record. */
void rt_exit(int64_t status)
{
	struct context *context = current_context();
	struct area_header *header = header_of(context);
	shared_store(header->exit_status, status);
	shared_store(header->exited, EXIT_MARK);
	shared_store(header->engine.gate.stopped, 1);
	ring_bell(context);
}

uint64_t rt_has_exited(void)
{
	const struct context *context = current_context();
	return shared_load(header_of(context)->exited) == EXIT_MARK &&
	       context->probe != PROBE_ID_END && context->probe != PROBE_ID_ERROR;
}

void rt_fault(uint32_t clause)
{
	struct context *context = current_context();
	uint64_t *cursor = rt_record_begin(clause, sizeof *cursor);
	((struct record_header *)context->runtime.record)->fault = context->fault;
	*cursor++ = context->fault_value;
	rt_record_commit(cursor);
}

void rt_error_enter(uint32_t clause)
{
	struct context *context = current_context();
	struct runtime_state *state = &context->runtime;
	for (int i = 0; i < PROBE_ARGS_MAX; i++) {
		state->faulted_args[i] = context->args[i];
		context->args[i] = 0;
	}
	state->faulted_probe = context->probe;
	context->args[1] = context->probe;
	context->args[2] = clause;
	context->args[4] = context->fault;
	context->args[5] = context->fault_value;
	context->probe = PROBE_ID_ERROR;
}

void rt_error_leave(void)
{
	struct context *context = current_context();
	for (int i = 0; i < PROBE_ARGS_MAX; i++)
		context->args[i] = context->runtime.faulted_args[i];
	context->probe = context->runtime.faulted_probe;
}
