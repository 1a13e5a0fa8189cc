/* Ruby's frames. A fiber has an array of control frames, which grows downwards. Each call of
 * rb_vm_exec runs a stretch of them, whose outermost is marked as the one to finish at. */
#include "runtime/interpreters/ruby.h"

#include "runtime/engine/engine.h"

enum frame_flags {
	IS_LOCAL = 0x02, /* its environment has no parent */
	FINISHES = 0x20,
	KIND_MASK = 0x7fff0001,
	KIND_METHOD = 0x11110001,
	KIND_BLOCK = 0x22220001,
	KIND_CLASS = 0x33330001,
	KIND_TOP = 0x44440001,
	KIND_C_METHOD = 0x55550001,
	KIND_EVAL = 0x77770001,
	KIND_CLAUSE = 0x78880001, /* rescue or ensure */
};

enum {
	THREAD_RACTOR_OFFSET = 24,
	NESTING_MAX = 256,
	PASSES_MAX = 4,
	RECENT_FRAMES = 16
};

struct execution_context {
	uint64_t stack, stack_words, control_frame;
	uint64_t tag; /* on the native stack: where an exception would land */
	uint64_t interrupts, fiber, thread;
};

struct control_frame {
	uint64_t pc, sp, sequence, self, environment;
};

struct found_frame {
	uint32_t text;
	uint32_t line : 31, finishes : 1;
};

_Static_assert(STACK_FRAMES_MAX * sizeof(struct found_frame) <= READER_SCRATCH_SIZE,
               "the frames must fit the scratch");

/* One reading of all the frames. */
struct pass {
	struct found_frame *frames; /* innermost first */
	uint32_t count, stretches;
	bool is_whole;
	uint64_t digest;
	/* So that a recursion is named once. */
	struct recent_frame {
		uint64_t sequence, pc, method_entry;
		struct ruby_place place;
	} recent[RECENT_FRAMES];
};

static bool read_environment(const struct ruby_reader *reader, uint64_t pointer,
                             struct ruby_environment *out)
{
	return mixed_read(reader->stack, out, pointer - offsetof(struct ruby_environment, flags),
	                  sizeof *out);
}

/* That of the method in whose text the code stands, or 0. */
static uint64_t enclosing_method(const struct ruby_reader *reader,
                                 struct ruby_environment environment)
{
	for (int depth = 0; !(environment.flags & IS_LOCAL); depth++)
		if (depth == NESTING_MAX ||
		    !read_environment(reader, environment.parent & ~(uint64_t)3, &environment))
			return 0;
	return (environment.flags & KIND_MASK) == KIND_METHOD ? environment.method_entry : 0;
}

static struct ruby_place name_frame(const struct ruby_reader *reader, struct pass *pass,
                                    const struct control_frame *frame,
                                    const struct ruby_environment *environment)
{
	bool is_c = (environment->flags & KIND_MASK) == KIND_C_METHOD;
	struct recent_frame key = { .method_entry = environment->method_entry };
	if (!is_c) {
		key.sequence = frame->sequence;
		key.pc = frame->pc;
		key.method_entry = reader->ruby->layout.attached_object
		                           ? enclosing_method(reader, *environment)
		                           : 0;
	}
	struct recent_frame *recent =
		&pass->recent[(key.pc ^ key.method_entry) / 8 % RECENT_FRAMES];
	if (recent->sequence != key.sequence || recent->pc != key.pc ||
	    recent->method_entry != key.method_entry) {
		key.place = is_c ? ruby_name_c_method(reader, key.method_entry)
		                 : ruby_name_code(reader, key.sequence, key.pc, key.method_entry);
		*recent = key;
	}
	return recent->place;
}

static bool is_shown(const struct control_frame *frame, uint64_t kind)
{
	switch (kind) {
	case KIND_METHOD:
	case KIND_BLOCK:
	case KIND_CLASS:
	case KIND_C_METHOD:
	case KIND_EVAL:
	case KIND_CLAUSE:
		return true;
	case KIND_TOP:
		return frame->pc; /* else an extension is being initialised */
	default:
		return false;
	}
}

/* The JIT of 3.1 writes the environment, pushes the frame, and only then fills it in. Until then
 * it holds what the last call at this depth has left. */
static bool is_half_built(const struct ruby_reader *reader, const struct control_frame *frame,
                          const struct ruby_environment *environment)
{
	return (environment->flags & KIND_MASK) == KIND_METHOD &&
	       (!frame->sequence ||
	        ruby_is_other_code(reader, environment->method_entry, frame->sequence));
}

/* Where clauses are merged, the frame that a clause belongs to takes over the clause's line. */
static void note_frame(struct pass *pass, struct ruby_place place, bool finishes,
                       bool replaces_clause)
{
	uint32_t line = place.line > FRAME_LINE_MAX ? 0 : place.line;
	if (replaces_clause)
		line = pass->frames[--pass->count].line;
	pass->frames[pass->count++] = (struct found_frame){ place.text, line, finishes };
	pass->stretches += finishes;
	pass->digest = (pass->digest + frame_interpreted(place.text, line)) * 0x9e3779b97f4a7c15;
}

/* The outermost control frame is only a floor. */
static void read_pass(const struct ruby_reader *reader, const struct execution_context *context,
                      struct pass *pass)
{
	const struct ruby_layout *layout = &reader->ruby->layout;
	uint64_t floor = context->stack + context->stack_words * 8 - layout->control_frame_size;
	uint64_t address = context->control_frame;
	bool follows_clause = false;
	*pass = (struct pass){ .frames = (struct found_frame *)reader->stack->scratch };
	for (uint32_t left = 2 * STACK_FRAMES_MAX;
	     left && address < floor && pass->count < reader->stack->limit;
	     left--, address += layout->control_frame_size) {
		struct control_frame frame;
		struct ruby_environment environment;
		if (!mixed_read(reader->stack, &frame, address, sizeof frame))
			return;
		if (!read_environment(reader, frame.environment, &environment))
			continue;
		uint64_t kind = environment.flags & KIND_MASK;
		if (!is_shown(&frame, kind) || (address == context->control_frame &&
		                                is_half_built(reader, &frame, &environment)))
			continue;
		note_frame(pass, name_frame(reader, pass, &frame, &environment),
		           environment.flags & FINISHES, follows_clause);
		follows_clause = layout->merges_clauses && kind == KIND_CLAUSE;
	}
	pass->is_whole = address == floor;
}

/* Whether no other thread has run Ruby code since this one did. */
static bool ran_last(const struct ruby_reader *reader, uint64_t address,
                     const struct execution_context *context)
{
	uint64_t ractor = mixed_word(reader->stack, context->thread + THREAD_RACTOR_OFFSET);
	return target_word(reader->stack->context, ractor + reader->ruby->layout.running_context) ==
	       address;
}

/* The frames stand still, but another thread may move their objects and fill the old places with
 * others. Then only what reads the same twice is believed. */
static bool read_steadily(const struct ruby_reader *reader, uint64_t address,
                          const struct execution_context *context, struct pass *pass)
{
	read_pass(reader, context, pass);
	if (ran_last(reader, address, context))
		return true;
	for (int passes = 1; passes < PASSES_MAX; passes++) {
		uint64_t digest = pass->digest;
		mixed_refresh(reader->stack);
		read_pass(reader, context, pass);
		if (pass->digest == digest)
			return true;
	}
	return false;
}

/* The index of the next native frame of rb_vm_exec, from `first` on; or `native_count`. */
static uint32_t next_loop(const struct ruby_reader *reader, uint32_t first)
{
	const struct mixed_stack *stack = reader->stack;
	for (uint32_t i = first; i < stack->native_count; i++)
		if (stack->natives[i].pc - reader->ruby->loop_start < reader->ruby->loop_size)
			return i;
	return stack->native_count;
}

/* A stretch is pushed before its loop is called, and popped before that returns. So the two are
 * paired from the bottom where that is known. */
static int64_t count_idle_loops(const struct ruby_reader *reader, const struct pass *pass)
{
	if (!pass->is_whole || reader->stack->cut != STACK_WHOLE)
		return 0;
	int64_t loops = 0;
	for (uint32_t i = next_loop(reader, 0); i < reader->stack->native_count;
	     i = next_loop(reader, i + 1))
		loops++;
	return loops - pass->stretches;
}

/* A thread or fiber that begins with C methods has no loop below those. They go above its root. */
static void place_frames(const struct ruby_reader *reader, const struct pass *pass)
{
	uint32_t last = reader->stack->native_count - (reader->stack->cut == STACK_WHOLE);
	int64_t idle_loops = count_idle_loops(reader, pass);
	uint32_t loop = next_loop(reader, 0);
	for (; idle_loops > 0; idle_loops--)
		loop = next_loop(reader, loop + 1);
	for (uint32_t i = 0; i < pass->count; i++) {
		struct found_frame frame = pass->frames[i];
		if (!mixed_add(reader->stack, smaller(loop, last), frame.text, frame.line))
			return;
		if (frame.finishes && idle_loops++ >= 0)
			loop = next_loop(reader, loop + 1);
	}
}

static uint64_t find_context(struct mixed_stack *stack, const struct ruby_interpreter *ruby)
{
	uint64_t variable = thread_variable(stack->context, &ruby->context, stack->thread_pointer);
	return variable ? mixed_word(stack, variable) : 0;
}

/* The variable names the next fiber just before the switch, and a dead thread's context for as
 * long as Ruby keeps the native thread for reuse. */
static bool runs_here(const struct mixed_stack *stack, const struct execution_context *context)
{
	return context->tag && (stack->cut != STACK_WHOLE ||
	                        mixed_frame_holding(stack, 0, context->tag) < stack->native_count);
}

void ruby_read_frames(struct mixed_stack *stack, const struct ruby_interpreter *ruby)
{
	const struct ruby_reader reader = { stack, ruby };
	struct execution_context context;
	struct pass pass;
	uint64_t address = find_context(stack, ruby);
	if (!address || !mixed_read(stack, &context, address, sizeof context) ||
	    !runs_here(stack, &context) ||
	    context.control_frame - context.stack >= context.stack_words * 8)
		return;
	if (read_steadily(&reader, address, &context, &pass))
		place_frames(&reader, &pass);
	else
		stack->is_broken = true;
}
