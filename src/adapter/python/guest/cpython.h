/* The little of CPython's interface and layout that the guest needs, for 3.9 to 3.14. */
#pragma once

#include "adapter/guest/guest.h"
#include "adapter/python/settings.h"

#define FIELD(type, base, offset) (*(type *)((char *)(base) + (offset)))

struct object {
	intptr_t references;
	struct type *type;
};

struct type {
	struct object head;
	intptr_t size;
	const char *name;
};

struct traceback {
	struct object head;
	struct traceback *next;
	struct object *frame;
};

struct interpreter;
struct frame; /* a PyFrameObject, and from 3.11 on a _PyInterpreterFrame */

struct thread_state {
	struct thread_state *previous, *next;
	struct interpreter *interpreter;
};

typedef struct object *frame_evaluator(struct thread_state *thread, struct frame *frame,
                                       int is_throw);
typedef int trace_function(struct object *data, struct object *frame, int event,
                           struct object *argument);
typedef struct object *fast_function(struct object *self, struct object *const *args,
                                     intptr_t count);

#define METHOD_FASTCALL 0x80

struct method {
	const char *name;
	fast_function *function;
	int flags;
	const char *doc;
};

struct builtin_module {
	const char *name;
	struct object *(*init)(void);
};

/* The exception that is being raised, while it is put aside. */
struct raised {
	struct object *type, *value, *traceback;
};

/* Byte offsets that differ between versions. */
struct layout {
	uint8_t code_file, code_name, ascii_text;
	/* These are needed only up to 3.11. */
	uint8_t code_flags, frame_code, frame_instruction, thread_is_tracing, thread_tracer;
};

extern struct python_settings settings;

#define FIRST_MINOR 9
extern const struct layout layouts[];

static inline const struct layout *layout(void)
{
	return &layouts[settings.minor - FIRST_MINOR];
}

/* The names are CPython's, reserved or not. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
IMPORTED struct object _Py_NoneStruct;
IMPORTED frame_evaluator _PyEval_EvalFrameDefault;
IMPORTED frame_evaluator *_PyInterpreterState_GetEvalFrameFunc(struct interpreter *interpreter);
IMPORTED void _PyInterpreterState_SetEvalFrameFunc(struct interpreter *interpreter,
                                                   frame_evaluator *evaluator);
IMPORTED_IF_PRESENT int _PyEval_SetTrace(struct thread_state *thread, trace_function *function,
                                         struct object *data);
IMPORTED_IF_PRESENT struct thread_state *_PyThreadState_UncheckedGet(void);
IMPORTED_IF_PRESENT char *__libc_stack_end;
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

IMPORTED struct type PyBaseObject_Type, PyFunction_Type, PyModuleDef_Type, PyTraceBack_Type,
	PyType_Type;
IMPORTED struct builtin_module *PyImport_Inittab;

IMPORTED int Py_AddPendingCall(int (*function)(void *), void *argument);
IMPORTED void Py_DecRef(struct object *object);
IMPORTED void Py_IncRef(struct object *object);
IMPORTED int Py_IsInitialized(void);
IMPORTED fast_function *PyCFunction_GetFunction(struct object *function);
IMPORTED struct object *PyCFunction_NewEx(const struct method *method, struct object *self,
                                          struct object *module);
IMPORTED int PyCode_Addr2Line(struct object *code, int offset);
IMPORTED void PyDict_Clear(struct object *dictionary);
IMPORTED struct object *PyDict_GetItemString(struct object *dictionary, const char *key);
IMPORTED void PyErr_Clear(void);
IMPORTED void PyErr_Fetch(struct object **type, struct object **value, struct object **traceback);
IMPORTED void PyErr_Restore(struct object *type, struct object *value, struct object *traceback);
IMPORTED struct object *PyEval_GetFrame(void);
IMPORTED struct object *PyException_GetTraceback(struct object *exception);
IMPORTED struct object *PyFrame_GetCode(struct object *frame);
IMPORTED int PyFrame_GetLineNumber(struct object *frame);
IMPORTED struct thread_state *PyGILState_GetThisThreadState(void);
IMPORTED struct interpreter *PyInterpreterState_Head(void);
IMPORTED struct interpreter *PyInterpreterState_Next(struct interpreter *interpreter);
IMPORTED int PyList_Append(struct object *list, struct object *item);
IMPORTED struct object *PyList_GetItem(struct object *list, intptr_t index);
IMPORTED intptr_t PyList_Size(struct object *list);
IMPORTED long PyLong_AsLong(struct object *number);
IMPORTED int PyModule_ExecDef(struct object *module, struct object *definition);
IMPORTED struct object *PyModule_GetDict(struct object *module);
IMPORTED struct object *PyModule_New(const char *name);
IMPORTED struct object *PyObject_CallMethod(struct object *object, const char *name,
                                            const char *format, ...);
IMPORTED struct object *PyObject_GetAttrString(struct object *object, const char *name);
IMPORTED int PySequence_DelItem(struct object *sequence, intptr_t index);
IMPORTED struct object *PySys_GetObject(const char *name);
IMPORTED struct thread_state *PyThreadState_Get(void);
IMPORTED struct object *PyTuple_GetItem(struct object *tuple, intptr_t index);
IMPORTED const char *PyUnicode_AsUTF8(struct object *text);
IMPORTED int PyUnicode_CompareWithASCIIString(struct object *text, const char *other);

static inline struct raised put_exception_aside(void)
{
	struct raised raised;
	PyErr_Fetch(&raised.type, &raised.value, &raised.traceback);
	return raised;
}

/* This also drops whatever the guest's own calls have raised since. */
static inline void put_exception_back(struct raised raised)
{
	PyErr_Restore(raised.type, raised.value, raised.traceback);
}

static inline struct object *new_none(void)
{
	Py_IncRef(&_Py_NoneStruct);
	return &_Py_NoneStruct;
}
