/* Early releases of 3.11 run a warmed-up `x[i]` without asking the frame evaluator. That shortcut
 * remembers the version number of `__getitem__` in 16 bits, so it is never taken for a function
 * with a larger number. Numbers need only be unique: Python counts up from 1, and these count down.
 */
#include "adapter/python/guest/hooks.h"

#define LOWEST_VERSION (1U << 30)

enum {
	FRAME_FUNCTION = 0,
	FRAME_LOCALS = 24,
	FUNCTION_CODE = 48,
	FUNCTION_VERSION = 128,
	TYPE_BASE = 256,
	TYPE_DICTIONARY = 264,
	CODE_ARGUMENT_COUNT = 56,
	CODE_IS_FUNCTION = 0x1
};

static uint32_t next_version;

static void expose(struct object *function)
{
	if (!function || function->type != &PyFunction_Type ||
	    FIELD(uint32_t, function, FUNCTION_VERSION) > UINT16_MAX ||
	    FIELD(int, FIELD(struct object *, function, FUNCTION_CODE), CODE_ARGUMENT_COUNT) != 2)
		return;
	if (next_version < LOWEST_VERSION)
		next_version = UINT32_MAX;
	FIELD(uint32_t, function, FUNCTION_VERSION) = next_version--;
}

static void expose_member(struct object *members)
{
	if (!members)
		return;
	struct raised raised = put_exception_aside();
	expose(PyDict_GetItemString(members, "__getitem__"));
	put_exception_back(raised);
}

/* A class is listed under each of its bases, and visited from the principal one. */
static void expose_family(struct object *type)
{
	expose_member(FIELD(struct object *, type, TYPE_DICTIONARY));
	struct object *children =
		PyObject_CallMethod(&PyType_Type.head, "__subclasses__", "O", type);
	if (!children) {
		PyErr_Clear();
		return;
	}
	for (intptr_t i = 0; i < PyList_Size(children); i++) {
		struct object *child = PyList_GetItem(children, i);
		if (FIELD(struct object *, child, TYPE_BASE) == type)
			expose_family(child);
	}
	Py_DecRef(children);
}

void subscript_expose_all(void)
{
	expose_family(&PyBaseObject_Type.head);
}

/* A decorator can reset a function's number, so it is looked at again when it is called, and when a
 * class's body leaves it in its locals. */
void subscript_expose_after(struct frame *frame, struct object *code)
{
	if (FIELD(int, code, layout()->code_flags) & CODE_IS_FUNCTION)
		expose(FIELD(struct object *, frame, FRAME_FUNCTION));
	else
		expose_member(FIELD(struct object *, frame, FRAME_LOCALS));
}

FOR_TRACER void after_new_function(struct hooked_call *call);

/* Any function can be assigned to a class later. */
void after_new_function(struct hooked_call *call)
{
	expose((struct object *)call->result);
}
