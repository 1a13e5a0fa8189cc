/* CPython's reader. This file finds the firing thread's states: it has one in each interpreter that
 * it has entered, whether or not it holds the GIL, and they carry its thread pointer as their id.
 */
#include "runtime/interpreters/python.h"

#define THREAD_HEAD_SIZE 320
#define LIST_LENGTH_MAX 65536
/* Other threads change the lists meanwhile. */
#define SEARCH_ATTEMPTS 4
#define STATES_MAX 16
#define HINTS 1024
#define HINT_THREAD_SHIFT 48

enum {
	THREAD_NEXT = 8,
	THREAD_INTERPRETER = 16
};

_Static_assert(sizeof(struct python_reader) <= READER_SCRATCH_SIZE, "it must fit its room");

/* Where a thread's state was last found. The thread's id chooses the word, and fills its top. */
static uint64_t hints[HINTS];

struct state {
	uint64_t words[THREAD_HEAD_SIZE / 8];
};

struct search {
	uint32_t count;
	uint64_t found[STATES_MAX];
};

static bool is_on_stack(const struct mixed_stack *stack, struct python_code_range module)
{
	for (uint32_t i = 0; i < stack->native_count; i++)
		if (stack->natives[i].pc >= module.start && stack->natives[i].pc < module.end)
			return true;
	return false;
}

static bool read_state(struct python_reader *reader, uint64_t address, struct state *state)
{
	const struct python_offsets *at = reader->at;
	uint64_t size = at->thread_stack_top ? at->thread_stack_top + 16 : at->thread_id + 8;
	return mixed_read(reader->stack, state, address, size);
}

static bool is_own(const struct python_reader *reader, const struct state *state)
{
	return FIELD(uint64_t, state, reader->at->thread_id) == reader->stack->thread_pointer;
}

/* A state that is made for a new thread has its maker's id at first, and one that has been freed
 * keeps its own. Neither is in a call of the evaluator. */
static bool is_running(const struct python_reader *reader, uint64_t address,
                       const struct state *state)
{
	const struct python_offsets *at = reader->at;
	if (at->thread_frame)
		return FIELD(uint64_t, state, at->thread_frame);
	uint64_t activation = FIELD(uint64_t, state, at->thread_activation);
	return activation && activation != address + at->thread_first_activation;
}

static bool search_threads(struct python_reader *reader, uint64_t interpreter,
                           struct search *search, uint32_t *steps, bool *is_listed)
{
	struct state state;
	uint64_t address = mixed_word(reader->stack, interpreter + reader->at->interpreter_threads);
	for (; address; address = FIELD(uint64_t, &state, THREAD_NEXT)) {
		if (++*steps > LIST_LENGTH_MAX || !read_state(reader, address, &state) ||
		    FIELD(uint64_t, &state, THREAD_INTERPRETER) != interpreter)
			return false;
		if (!is_own(reader, &state))
			continue;
		*is_listed = true;
		if (is_running(reader, address, &state) && search->count < STATES_MAX) {
			search->found[search->count++] = address;
			break;
		}
	}
	return true;
}

/* False if it may have been led astray. */
static bool search_interpreters(struct python_reader *reader, uint64_t interpreter,
                                struct search *search)
{
	uint32_t steps = 0;
	bool is_listed = false;
	search->count = 0;
	for (; interpreter && ++steps < LIST_LENGTH_MAX;
	     interpreter = mixed_word(reader->stack, interpreter + reader->at->interpreter_next))
		if (!search_threads(reader, interpreter, search, &steps, &is_listed))
			return false;
	return is_listed;
}

static void read_own_states(struct python_reader *reader)
{
	struct mixed_stack *stack = reader->stack;
	struct {
		uint64_t newest, main;
	} interpreters;
	if (!mixed_read(stack, &interpreters,
	                reader->python->runtime + reader->at->interpreter_list,
	                sizeof interpreters))
		return;

	struct state state;
	uint32_t thread = stack->context->tid;
	uint64_t *hint = &hints[thread % HINTS];
	uint64_t mark = (uint64_t)(thread / HINTS + 1) << HINT_THREAD_SHIFT;
	uint64_t hinted = shared_load(*hint) ^ mark;
	if (interpreters.newest == interpreters.main && !(hinted >> HINT_THREAD_SHIFT) &&
	    read_state(reader, hinted, &state) && is_own(reader, &state) &&
	    is_running(reader, hinted, &state))
		return python_read_thread(reader, hinted, &state);

	struct search search;
	for (uint32_t attempt = 1; !search_interpreters(reader, interpreters.newest, &search) &&
	                           attempt < SEARCH_ATTEMPTS;
	     attempt++)
		mixed_refresh(stack);
	for (uint32_t i = 0; i < search.count; i++) {
		shared_store(*hint, search.found[i] ^ mark);
		if (read_state(reader, search.found[i], &state))
			python_read_thread(reader, search.found[i], &state);
	}
}

void python_read_frames(struct mixed_stack *stack, const struct python_frames *python)
{
	struct python_reader *reader = (void *)stack->scratch;
	bool has_frame_objects = python->minor <= LAST_WITH_FRAME_OBJECTS;
	if (stack->cut == STACK_WHOLE && !is_on_stack(stack, python->module))
		return;
	reader->stack = stack;
	reader->python = python;
	reader->at = &python->at;
	reader->code.address = reader->code.file = 0;
	reader->code.type = python->code_type;
	reader->pending_count = 0;
	if (has_frame_objects)
		zero_bytes(reader->holds_activation, stack->native_count);
	read_own_states(reader);
	if (has_frame_objects)
		python_place_frame_objects(reader);
}
