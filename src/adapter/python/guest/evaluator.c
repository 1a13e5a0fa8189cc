/* Up to 3.11, every start and resumption of a frame passes through the frame evaluator, on every
 * thread, and the program's profilers and tracers have no use for it. */
#include "adapter/python/guest/hooks.h"
#include "adapter/python/guest/probes.h"

/* Of 3.11. */
enum {
	CODE_INSTRUCTIONS = 184,
	FRAME_OWNER = 69,
	OWNED_BY_GENERATOR = 1,
	ANY_GENERATOR = 0x20 | 0x80 | 0x200 /* the flags of plain, coroutine and asynchronous */
};

static int offset_of(struct frame *frame, struct object *code)
{
	size_t field = layout()->frame_instruction;
	if (settings.minor == 11)
		return (int)(FIELD(char *, frame, field) - ((char *)code + CODE_INSTRUCTIONS));
	return FIELD(int, frame, field) * (settings.minor == 10 ? 2 : 1);
}

/* 3.11 evaluates a generator function once just to make the generator. */
static bool only_makes_generator(struct frame *frame, struct object *code)
{
	return settings.minor == 11 && (FIELD(int, code, layout()->code_flags) & ANY_GENERATOR) &&
	       FIELD(char, frame, FRAME_OWNER) != OWNED_BY_GENERATOR;
}

struct object *evaluate_with_probes(struct thread_state *thread, struct frame *frame, int is_throw)
{
	struct object *code = FIELD(struct object *, frame, layout()->frame_code);
	if (wants_steps())
		tracing_update(thread);
	else if (!wants_calls())
		hooks_update(thread);
	if (only_makes_generator(frame, code))
		return _PyEval_EvalFrameDefault(thread, frame, is_throw);

	if (IS_ENABLED(python, function__entry))
		function_entry(code, offset_of(frame, code));
	struct object *result = evaluate_with_room(thread, frame, is_throw);
	if (IS_ENABLED(python, function__return))
		function_return(code, offset_of(frame, code));

	if (inlines_subscripts(settings.minor, settings.micro) && wants_calls())
		subscript_expose_after(frame, code);
	if (wants_steps())
		tracing_update(thread);
	return result;
}
