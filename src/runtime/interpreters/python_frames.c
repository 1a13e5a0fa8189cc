/* Follows the frames of one of CPython's thread states, and finds the call of the evaluator that
 * runs each. The frames are those of a traceback: one whose code has not begun is left out. */
#include "runtime/interpreters/python.h"

#define FRAME_HEAD_SIZE 112
#define INLINE_FRAME_HEAD_SIZE 80
#define REFERENCE_TAG 3 /* from 3.14, in the low bits of a frame's code */
#define CODE_UNIT 2
#define CODE_LENGTH 16
#define PROLOGUE_SIZE_MAX 256
/* More than any stack can show, since frames that are left out take steps too. */
#define STEPS_MAX (4 * STACK_FRAMES_MAX)

enum owner {
	OWNED_BY_GENERATOR = 1,
	/* From 3.12 the evaluator links in a record of its own, on the native stack. */
	FIRST_NATIVE_OWNER = 3
};

enum finding {
	FOUND_NOTHING, /* that is no frame */
	FOUND_HIDDEN,
	FOUND_ENTRY,
	FOUND_PLACE
};

static bool is_in_evaluator(const struct python_reader *reader, uint32_t native)
{
	uint64_t pc = reader->stack->natives[native].pc;
	const struct python_code_range *parts = reader->python->evaluator;
	for (uint32_t i = 0; i < PYTHON_EVALUATOR_PARTS; i++)
		if (pc > parts[i].start && pc < parts[i].end)
			return true;
	return false;
}

static enum finding examine_frame_object(struct python_reader *reader, const void *frame,
                                         struct python_place *place)
{
	int64_t offset = FIELD(int32_t, frame, reader->at->frame_instruction);
	if (reader->python->minor == LAST_WITH_FRAME_OBJECTS)
		offset *= CODE_UNIT;
	return python_find_place(reader, offset, place) ? FOUND_PLACE : FOUND_NOTHING;
}

static enum finding examine_inline_frame(struct python_reader *reader, const void *frame,
                                         struct python_place *place)
{
	const struct python_offsets *at = reader->at;
	const struct python_code *code = &reader->code;
	int64_t offset = (int64_t)(FIELD(uint64_t, frame, at->frame_instruction) - code->address -
	                           at->code_instructions);
	int64_t first = FIELD(uint8_t, frame, at->frame_owner) == OWNED_BY_GENERATOR
	                        ? -1
	                        : FIELD(int32_t, code->head, at->code_first_traceable);
	/* Outside its code, it is being filled in, over what an earlier frame has left. */
	if (offset < first * CODE_UNIT ||
	    offset / CODE_UNIT >= FIELD(int64_t, code->head, CODE_LENGTH))
		return FOUND_HIDDEN;
	return python_find_place(reader, offset, place) ? FOUND_PLACE : FOUND_HIDDEN;
}

/* Moves `address` on to the caller's frame. A frame that is being taken down may have lost its code
 * already. */
static enum finding examine(struct python_reader *reader, uint64_t *address,
                            struct python_place *place)
{
	const struct python_offsets *at = reader->at;
	bool is_object = reader->python->minor <= LAST_WITH_FRAME_OBJECTS;
	uint64_t frame[FRAME_HEAD_SIZE / 8];
	if (!mixed_read(reader->stack, frame, *address,
	                is_object ? FRAME_HEAD_SIZE : INLINE_FRAME_HEAD_SIZE))
		return FOUND_NOTHING;
	*address = FIELD(uint64_t, frame, at->frame_previous);
	if (!is_object && FIELD(uint8_t, frame, at->frame_owner) >= FIRST_NATIVE_OWNER)
		return FOUND_ENTRY;
	if (!python_load_code(reader, FIELD(uint64_t, frame, at->frame_code) & ~REFERENCE_TAG))
		return is_object ? FOUND_NOTHING : FOUND_HIDDEN;
	return is_object ? examine_frame_object(reader, frame, place)
	                 : examine_inline_frame(reader, frame, place);
}

static bool is_full(const struct python_reader *reader)
{
	return reader->pending_count == reader->stack->limit;
}

static enum finding collect(struct python_reader *reader, uint64_t *address)
{
	enum finding finding = examine(reader, address, &reader->pending[reader->pending_count]);
	reader->pending_count += finding == FOUND_PLACE;
	return finding;
}

/* Gives the pending frames to a native one. Returns whether there is room for more. */
static bool settle(struct python_reader *reader, uint32_t native)
{
	bool has_room = !is_full(reader);
	for (uint32_t i = 0; i < reader->pending_count; i++)
		has_room &= mixed_add(reader->stack, native, reader->pending[i].text,
		                      reader->pending[i].line);
	reader->pending_count = 0;
	reader->native = native + (native < reader->stack->native_count);
	return has_room;
}

static void give_up(struct python_reader *reader)
{
	reader->pending_count = 0;
	reader->stack->is_broken = true;
}

/* Up to 3.10. */
static void read_frame_objects(struct python_reader *reader, const void *state)
{
	struct mixed_stack *stack = reader->stack;
	const struct python_offsets *at = reader->at;
	for (uint64_t frame = FIELD(uint64_t, state, at->thread_frame); frame && !is_full(reader);)
		if (collect(reader, &frame) == FOUND_NOTHING)
			return give_up(reader);
	uint64_t activation =
		at->thread_activation ? FIELD(uint64_t, state, at->thread_activation) : 0;
	for (uint32_t native = 0; activation; native++) {
		native = mixed_frame_holding(stack, native, activation);
		if (native == stack->native_count)
			break;
		reader->holds_activation[native] = true;
		activation = mixed_word(stack, activation + at->activation_previous);
	}
}

static bool runs_frame_object(const struct python_reader *reader, uint32_t native)
{
	return reader->holds_activation[native] || is_in_evaluator(reader, native);
}

static uint32_t next_evaluator(const struct python_reader *reader, uint32_t native)
{
	while (native < reader->stack->native_count && !runs_frame_object(reader, native))
		native++;
	return native;
}

/* A call of the evaluator that was stopped in its own code may not have linked its frame in yet, or
 * have taken it out. That shows as one call too many, where the bottom was reached. */
static bool innermost_has_no_frame(const struct python_reader *reader)
{
	const struct mixed_stack *stack = reader->stack;
	uint32_t first = next_evaluator(reader, 0), calls = 0;
	if (stack->cut != STACK_WHOLE || first == stack->native_count ||
	    !frame_is_exact(stack->natives[first].word))
		return false;
	for (uint32_t i = first; i < stack->native_count; i++)
		calls += runs_frame_object(reader, i);
	return calls > reader->pending_count;
}

void python_place_frame_objects(struct python_reader *reader)
{
	struct mixed_stack *stack = reader->stack;
	uint32_t native = stack->native_count, next = next_evaluator(reader, 0);
	if (innermost_has_no_frame(reader))
		next = next_evaluator(reader, next + 1);
	for (uint32_t i = 0; i < reader->pending_count; i++) {
		if (next < stack->native_count || stack->cut != STACK_WHOLE)
			native = next;
		if (!mixed_add(stack, native, reader->pending[i].text, reader->pending[i].line))
			break;
		next = next_evaluator(reader, next + (next < stack->native_count));
	}
}

struct activation {
	uint64_t address, frame, previous;
};

static bool read_activation(struct python_reader *reader, uint64_t address, struct activation *out)
{
	const struct python_offsets *at = reader->at;
	uint64_t words[3];
	if (!mixed_read(reader->stack, words, address, at->activation_previous + sizeof *words))
		return false;
	*out = (struct activation){ address, FIELD(uint64_t, words, at->activation_frame),
		                    FIELD(uint64_t, words, at->activation_previous) };
	return true;
}

/* Those from `frame` up to `end`, or as many as can be shown. False if they do not lead there. */
static bool collect_until(struct python_reader *reader, const void *state, uint64_t frame,
                          uint64_t end)
{
	const uint64_t *unused = &FIELD(uint64_t, state, reader->at->thread_stack_top);
	for (uint32_t steps = 0; frame != end && !is_full(reader); steps++) {
		bool is_popped = frame >= unused[0] && frame < unused[1];
		enum finding finding =
			frame && steps < STEPS_MAX ? collect(reader, &frame) : FOUND_NOTHING;
		if (finding == FOUND_NOTHING)
			return false;
		reader->pending_count -= is_popped && finding == FOUND_PLACE;
	}
	return true;
}

/* The evaluator's first instructions may link an activation in before they fill it. */
static bool may_be_unfilled(const struct python_reader *reader, uint32_t native)
{
	const struct native_frame *frame = &reader->stack->natives[native];
	return native < reader->stack->native_count && frame_is_exact(frame->word) &&
	       frame->pc - reader->python->evaluator[0].start < PROLOGUE_SIZE_MAX;
}

/* Every call has its activation at the same distance from the top of its native frame. */
static uint64_t infer_previous(const struct python_reader *reader, const struct activation *inner,
                               uint32_t native)
{
	const struct mixed_stack *stack = reader->stack;
	uint64_t distance = stack->natives[native + 1].sp - inner->address;
	for (uint32_t i = native + 1; i + 1 < stack->native_count; i++)
		if (is_in_evaluator(reader, i))
			return stack->natives[i + 1].sp - distance;
	return stack->cut == STACK_WHOLE ? reader->state + reader->at->thread_first_activation
	                                 : inner->previous;
}

/* 3.11 and 3.12. */
static void read_activations(struct python_reader *reader, const void *state)
{
	struct mixed_stack *stack = reader->stack;
	struct activation inner, outer;
	if (!read_activation(reader, FIELD(uint64_t, state, reader->at->thread_activation), &inner))
		return give_up(reader);
	for (uint32_t steps = 0; steps < STEPS_MAX; steps++, inner = outer) {
		uint32_t native = mixed_frame_holding(stack, reader->native, inner.address);
		bool is_doubtful = may_be_unfilled(reader, native);
		if (is_doubtful)
			inner.previous = infer_previous(reader, &inner, native);
		if (!inner.previous)
			return;
		if (!read_activation(reader, inner.previous, &outer))
			break;
		if (!collect_until(reader, state, inner.frame, outer.frame)) {
			reader->pending_count = 0;
			stack->is_broken |= !is_doubtful;
		}
		if (!settle(reader, native))
			return;
	}
	give_up(reader);
}

/* From 3.13. A run of frames ends at an entry on the native stack, which after deep recursion is
 * too far away to look for. */
static void read_entries(struct python_reader *reader, const void *state)
{
	struct mixed_stack *stack = reader->stack;
	uint64_t frame = FIELD(uint64_t, state, reader->at->thread_frame);
	for (uint32_t steps = 0; frame && !is_full(reader); steps++) {
		uint64_t address = frame;
		enum finding finding = steps < STEPS_MAX ? collect(reader, &frame) : FOUND_NOTHING;
		if (finding == FOUND_NOTHING)
			return give_up(reader);
		if (finding == FOUND_ENTRY &&
		    !settle(reader, mixed_frame_holding(stack, reader->native, address)))
			return;
	}
	if (is_full(reader)) {
		while (reader->native < stack->native_count &&
		       !is_in_evaluator(reader, reader->native))
			reader->native++;
		settle(reader, reader->native);
	} else if (reader->pending_count) {
		give_up(reader);
	}
}

void python_read_thread(struct python_reader *reader, uint64_t address, const void *state)
{
	reader->state = address;
	reader->native = 0;
	if (reader->python->minor <= LAST_WITH_FRAME_OBJECTS)
		read_frame_objects(reader, state);
	else if (reader->at->thread_activation)
		read_activations(reader, state);
	else
		read_entries(reader, state);
}
