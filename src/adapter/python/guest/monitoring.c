/* From 3.12 on the guest is a tool of sys.monitoring, beside the program's own. What it has set up
 * is read back from there, since each interpreter has its own. */
#include "adapter/python/guest/hooks.h"
#include "adapter/python/guest/probes.h"

#define TOOL_NAME "dscope"
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Python assigns no purpose to the first two. The last is for optimizers. */
static const int tool_ids[] = { 4, 3, 5 };

static bool is_still(bool is_enabled)
{
	if (!is_enabled)
		hooks_update(PyThreadState_Get());
	return is_enabled;
}

/* The callbacks get the code, an offset or line, and for some events a value. */
#define CALLBACK(name)                                                                             \
	static struct object *name(__attribute__((unused)) struct object *self,                    \
	                           struct object *const *args,                                     \
	                           __attribute__((unused)) intptr_t count)

CALLBACK(on_start)
{
	if (is_still(IS_ENABLED(python, function__entry)))
		function_entry(args[0], -1);
	return &_Py_NoneStruct;
}

CALLBACK(on_resume)
{
	if (is_still(IS_ENABLED(python, function__entry)))
		function_entry(args[0], (int)PyLong_AsLong(args[1]));
	return &_Py_NoneStruct;
}

CALLBACK(on_leave)
{
	if (is_still(IS_ENABLED(python, function__return)))
		function_return(args[0], (int)PyLong_AsLong(args[1]));
	return &_Py_NoneStruct;
}

CALLBACK(on_line)
{
	if (is_still(IS_ENABLED(python, line)))
		line_start(args[0], (int)PyLong_AsLong(args[1]));
	return &_Py_NoneStruct;
}

CALLBACK(on_raise)
{
	if (is_still(IS_ENABLED(python, exception))) {
		struct object *traceback = PyException_GetTraceback(args[2]);
		exception_raise(PyEval_GetFrame(), args[2]->type, traceback);
		Py_DecRef(traceback);
	}
	return &_Py_NoneStruct;
}

/* Each callback is named after its event, whose number differs between versions. */
static const struct event {
	struct method callback;
	const volatile uint16_t *semaphore;
} events[] = {
#define EVENT(name, function, probe)                                                               \
	{                                                                                          \
		{ name, function, METHOD_FASTCALL, NULL }, &python_##probe##_semaphore             \
	}
	EVENT("PY_START", on_start, function__entry),
	EVENT("PY_RESUME", on_resume, function__entry),
	EVENT("PY_THROW", on_resume, function__entry),
	EVENT("PY_RETURN", on_leave, function__return),
	EVENT("PY_YIELD", on_leave, function__return),
	EVENT("PY_UNWIND", on_leave, function__return),
	EVENT("LINE", on_line, line),
	EVENT("RAISE", on_raise, exception),
};

/* Consumes the result of a call. A failure gives 0. */
static long take_number(struct object *number)
{
	long value = number ? PyLong_AsLong(number) : 0;
	Py_DecRef(number);
	PyErr_Clear();
	return value < 0 ? 0 : value;
}

static bool succeeded(struct object *result)
{
	Py_DecRef(result);
	PyErr_Clear();
	return result != NULL;
}

static int find_tool(struct object *monitoring)
{
	for (size_t i = 0; i < COUNT(tool_ids); i++) {
		struct object *name = PyObject_CallMethod(monitoring, "get_tool", "i", tool_ids[i]);
		bool is_ours = name && name != &_Py_NoneStruct &&
		               PyUnicode_CompareWithASCIIString(name, TOOL_NAME) == 0;
		if (succeeded(name) && is_ours)
			return tool_ids[i];
	}
	return -1;
}

static int claim_tool(struct object *monitoring)
{
	for (size_t i = 0; i < COUNT(tool_ids); i++)
		if (succeeded(PyObject_CallMethod(monitoring, "use_tool_id", "is", tool_ids[i],
		                                  TOOL_NAME)))
			return tool_ids[i];
	warn(WARNING_NO_TOOL_ID);
	return -1;
}

/* The callback that this replaces is never released: it may be running, on a borrowed reference. */
static void set_callback(struct object *monitoring, int tool, long bit, const struct method *method)
{
	struct object *callback = method ? PyCFunction_NewEx(method, NULL, NULL) : new_none();
	bool is_set = callback && PyObject_CallMethod(monitoring, "register_callback", "ilN", tool,
	                                              bit, callback);
	if (method && !is_set)
		warn(WARNING_AUDIT_REFUSES);
	PyErr_Clear();
}

static void subscribe(struct object *monitoring, struct object *bits, int tool)
{
	long before = take_number(PyObject_CallMethod(monitoring, "get_events", "i", tool));
	long event_bits[COUNT(events)], wanted = 0;
	for (size_t i = 0; i < COUNT(events); i++) {
		event_bits[i] = take_number(PyObject_GetAttrString(bits, events[i].callback.name));
		wanted |= *events[i].semaphore ? event_bits[i] : 0;
	}
	if (wanted == before)
		return;
	for (size_t i = 0; i < COUNT(events); i++)
		if ((wanted ^ before) & event_bits[i])
			set_callback(monitoring, tool, event_bits[i],
			             wanted & event_bits[i] ? &events[i].callback : NULL);
	succeeded(PyObject_CallMethod(monitoring, "set_events", "il", tool, wanted));
}

void monitoring_update(void)
{
	struct object *monitoring = PySys_GetObject("monitoring");
	struct object *bits = monitoring ? PyObject_GetAttrString(monitoring, "events") : NULL;
	if (!bits)
		return;
	bool is_wanted = wants_calls() || wants_steps();
	int tool = find_tool(monitoring);
	if (tool < 0 && is_wanted)
		tool = claim_tool(monitoring);
	if (tool >= 0)
		subscribe(monitoring, bits, tool);
	if (tool >= 0 && !is_wanted)
		succeeded(PyObject_CallMethod(monitoring, "free_tool_id", "i", tool));
	Py_DecRef(bits);
}
