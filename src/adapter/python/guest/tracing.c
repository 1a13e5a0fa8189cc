/* Up to 3.11, lines and exceptions are told only to a thread's one trace function. The guest stands
 * in for the program's, passes everything on, and leaves alone what sys.gettrace() returns.
 *
 * There is a stand-in for each C function that it has displaced, so threads need no state. */
#include "adapter/python/guest/hooks.h"
#include "adapter/python/guest/probes.h"

enum {
	EVENT_EXCEPTION = 1,
	EVENT_LINE = 2,
	STAND_INS = 4
};

/* The first stays NULL, for threads that had none. All of sys.settrace() is one more. */
static trace_function *displaced[STAND_INS];

static int on_event(trace_function *next, struct object *data, struct object *frame, int event,
                    struct object *argument)
{
	if (event == EVENT_LINE && IS_ENABLED(python, line)) {
		struct object *code = PyFrame_GetCode(frame);
		line_start(code, PyFrame_GetLineNumber(frame));
		Py_DecRef(code);
	} else if (event == EVENT_EXCEPTION && IS_ENABLED(python, exception)) {
		exception_raise(frame, (struct type *)PyTuple_GetItem(argument, 0),
		                PyTuple_GetItem(argument, 2));
	} else if (!wants_steps()) {
		tracing_update(PyThreadState_Get());
	}
	return next ? next(data, frame, event, argument) : 0;
}

#define STAND_IN(index)                                                                            \
	static int stand_in_##index(struct object *data, struct object *frame, int event,          \
	                            struct object *argument)                                       \
	{                                                                                          \
		return on_event(displaced[index], data, frame, event, argument);                   \
	}

STAND_IN(0)
STAND_IN(1)
STAND_IN(2)
STAND_IN(3)

static trace_function *const stand_ins[STAND_INS] = { stand_in_0, stand_in_1, stand_in_2,
	                                              stand_in_3 };

static trace_function *programs_own(trace_function *current)
{
	for (size_t i = 0; i < STAND_INS; i++)
		if (current == stand_ins[i])
			return displaced[i];
	return current;
}

static trace_function *stand_in_for(trace_function *own)
{
	for (size_t i = 0; i < STAND_INS; i++) {
		if (i > 0 && !displaced[i])
			displaced[i] = own;
		if (displaced[i] == own)
			return stand_ins[i];
	}
	warn(WARNING_MANY_TRACERS);
	return own;
}

/* The setter runs audit hooks and finalizers, and cannot be used from them. */
static void set_tracer(struct thread_state *thread, trace_function *tracer)
{
	if (tracer && (settings.running_setters || has_warned(WARNING_AUDIT_REFUSES) ||
	               FIELD(int, thread, layout()->thread_is_tracing)))
		return;
	struct raised raised = put_exception_aside();
	if (_PyEval_SetTrace(thread, tracer, NULL) < 0 && tracer)
		warn(WARNING_AUDIT_REFUSES);
	put_exception_back(raised);
}

void tracing_update(struct thread_state *thread)
{
	trace_function **current = &FIELD(trace_function *, thread, layout()->thread_tracer);
	trace_function *own = programs_own(*current);
	trace_function *wanted = wants_steps() ? stand_in_for(own) : own;
	if (wanted == *current)
		return;
	if (own)
		*current = wanted;
	else
		set_tracer(thread, wanted);
}

FOR_TRACER void before_settrace(struct hooked_call *call);
FOR_TRACER void after_settrace(struct hooked_call *call);

void before_settrace(struct hooked_call *call)
{
	(void)call;
	settings.running_setters++;
}

/* The program may just have replaced the stand-in. */
void after_settrace(struct hooked_call *call)
{
	if (settings.running_setters)
		settings.running_setters--;
	if (settings.minor && (int)call->result == 0)
		tracing_update(PyThreadState_Get());
}
