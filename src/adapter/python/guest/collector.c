/* Garbage collections, from an entry in gc.callbacks. */
#include "adapter/python/guest/hooks.h"
#include "adapter/python/guest/probes.h"

static fast_function on_collection;

static const struct method callback_method = { "dscope", on_collection, METHOD_FASTCALL, NULL };

static long number_in(struct object *details, const char *key)
{
	struct object *number = PyDict_GetItemString(details, key);
	return number ? PyLong_AsLong(number) : 0;
}

static bool is_ours(struct object *callback)
{
	bool result = PyCFunction_GetFunction(callback) == on_collection;
	PyErr_Clear();
	return result;
}

/* The collector may be walking the list, and would skip an entry that moved up. So this one leaves
 * only from the end. */
static void leave(struct object *callbacks)
{
	intptr_t last = PyList_Size(callbacks) - 1;
	if (last >= 0 && is_ours(PyList_GetItem(callbacks, last)))
		PySequence_DelItem(callbacks, last);
}

static struct object *on_collection(struct object *callbacks, struct object *const *args,
                                    intptr_t count)
{
	if (!wants_collections())
		leave(callbacks);
	else if (count == 2 && PyUnicode_CompareWithASCIIString(args[0], "start") == 0)
		collection_start((int)number_in(args[1], "generation"));
	else if (count == 2)
		collection_done(number_in(args[1], "collected") +
		                number_in(args[1], "uncollectable"));
	return new_none();
}

/* An import would run Python code and show in sys.modules. Any copy has the interpreter's list. */
static struct object *make_gc_module(void)
{
	const struct builtin_module *builtin = PyImport_Inittab;
	while (builtin->name &&
	       !(builtin->name[0] == 'g' && builtin->name[1] == 'c' && builtin->name[2] == '\0'))
		builtin++;
	struct object *made = builtin->name ? builtin->init() : NULL;
	if (!made || made->type != &PyModuleDef_Type)
		return made;
	struct object *module = PyModule_New("gc");
	if (!module || PyModule_ExecDef(module, made) == 0)
		return module;
	Py_DecRef(module);
	return NULL;
}

static void join(struct object *callbacks)
{
	for (intptr_t i = 0; i < PyList_Size(callbacks); i++)
		if (is_ours(PyList_GetItem(callbacks, i)))
			return;
	struct object *callback = PyCFunction_NewEx(&callback_method, callbacks, NULL);
	if (callback)
		PyList_Append(callbacks, callback);
	Py_DecRef(callback);
}

void collector_update(void)
{
	static bool was_ever_wanted;
	was_ever_wanted |= wants_collections();
	struct object *module = was_ever_wanted ? make_gc_module() : NULL;
	struct object *callbacks = module ? PyObject_GetAttrString(module, "callbacks") : NULL;
	if (callbacks && wants_collections())
		join(callbacks);
	else if (callbacks)
		leave(callbacks);
	Py_DecRef(callbacks);
	/* A module's functions refer back to it, and would be left for the collector to count. */
	if (module)
		PyDict_Clear(PyModule_GetDict(module));
	Py_DecRef(module);
}
