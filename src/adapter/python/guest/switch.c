/* Switches the hooks on and off, which takes the GIL and a safe point.
 *
 * A launch gets there when the first module runs. An attach finds the threads anywhere, so it only
 * stores a frame evaluator (PEP 523), through which the very next Python call goes, on any thread.
 * A hook that finds its probes disabled takes itself out. */
#include "adapter/python/guest/hooks.h"
#include "adapter/python/guest/probes.h"

/* More words than lie before an interpreter's evaluator, and few enough for the guest's stack. */
#define SEARCHED_WORDS 4096

static frame_evaluator evaluate_after_attach;

static bool has_other_evaluator(struct interpreter *interpreter)
{
	frame_evaluator *current = _PyInterpreterState_GetEvalFrameFunc(interpreter);
	return current != _PyEval_EvalFrameDefault && current != evaluate_with_probes &&
	       current != evaluate_after_attach;
}

static frame_evaluator *wanted_evaluator(void)
{
	return settings.minor < FIRST_WITH_MONITORING && (wants_calls() || wants_steps())
	               ? evaluate_with_probes
	               : _PyEval_EvalFrameDefault;
}

/* The evaluator goes first, since audit hooks and finalizers can run Python code in the rest. */
void hooks_update(struct thread_state *thread)
{
	struct raised raised = put_exception_aside();
	frame_evaluator *before = _PyInterpreterState_GetEvalFrameFunc(thread->interpreter);
	frame_evaluator *wanted = wanted_evaluator();
	if (has_other_evaluator(thread->interpreter)) {
		if (wanted == evaluate_with_probes)
			warn(WARNING_OTHER_EVALUATOR);
	} else if (before != wanted) {
		_PyInterpreterState_SetEvalFrameFunc(thread->interpreter, wanted);
		if (inlines_subscripts(settings.minor, settings.micro) && wants_calls())
			subscript_expose_all();
		PyErr_Clear();
	}
	if (settings.minor < FIRST_WITH_MONITORING)
		tracing_update(thread);
	else
		monitoring_update();
	PyErr_Clear();
	collector_update();
	put_exception_back(raised);
}

static struct object *evaluate_after_attach(struct thread_state *thread, struct frame *frame,
                                            int is_throw)
{
	hooks_update(thread);
	return wanted_evaluator()(thread, frame, is_throw);
}

FOR_TRACER void before_module(struct hooked_call *call);
FOR_TRACER int64_t hook_running_program(uint64_t unused);
FOR_TRACER int64_t ask_main_thread(uint64_t thread_count);

void before_module(struct hooked_call *call)
{
	(void)call;
	if (settings.minor)
		hooks_update(PyThreadState_Get());
}

/* The setter can free compiled code, which a stopped thread may be running. So the place is learnt
 * from the getter, by showing it an interpreter in which each word holds its own address. */
static size_t find_evaluator_word(void)
{
	uintptr_t words[SEARCHED_WORDS];
	for (size_t i = 0; i < SEARCHED_WORDS; i++)
		words[i] = (uintptr_t)&words[i];
	uintptr_t found =
		(uintptr_t)_PyInterpreterState_GetEvalFrameFunc((struct interpreter *)words);
	return (found - (uintptr_t)words) / sizeof *words;
}

int64_t hook_running_program(uint64_t unused)
{
	(void)unused;
	size_t word = find_evaluator_word();
	if (word >= SEARCHED_WORDS)
		return PYTHON_HAS_UNKNOWN_LAYOUT;
	for (struct interpreter *interpreter = PyInterpreterState_Head(); interpreter;
	     interpreter = PyInterpreterState_Next(interpreter)) {
		if (has_other_evaluator(interpreter))
			return PYTHON_HAS_OTHER_EVALUATOR;
		((frame_evaluator **)interpreter)[word] = evaluate_after_attach;
	}
	return PYTHON_HOOKED;
}

static bool is_call_pending;

static int run_pending_call(void *unused)
{
	(void)unused;
	hooks_update(PyThreadState_Get());
	is_call_pending = false;
	return 0;
}

/* Up to 3.11, a request made on the main thread interrupts whichever thread has the GIL until that
 * changes hands, and a traced one then spins for ever. So the holder asks, or else another thread
 * than the first: the main one finds the request when it takes the GIL. */
static bool may_ask_here(size_t thread_count)
{
	if (settings.minor >= FIRST_WITH_MONITORING || thread_count == 1)
		return true;
	struct thread_state *holder = _PyThreadState_UncheckedGet();
	return holder ? holder == PyGILState_GetThisThreadState() : settings.threads_tried++ > 0;
}

/* A loop that makes no calls never meets the evaluator, so the main thread is asked to come by.
 * That takes a lock which is held only while such requests are handled. */
int64_t ask_main_thread(uint64_t thread_count)
{
	if (is_call_pending || !Py_IsInitialized())
		return true;
	if (!may_ask_here(thread_count))
		return false;
	is_call_pending = Py_AddPendingCall(run_pending_call, NULL) == 0;
	return true;
}
