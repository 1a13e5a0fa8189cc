/* What args[n] makes of a probe's argN. */
#pragma once

#include <stdbool.h>

enum argument_type {
	ARGUMENT_NONE,  /* the probe has fewer arguments */
	ARGUMENT_MIXED, /* several probes differ */
	ARGUMENT_INT64,
	ARGUMENT_INT,
	ARGUMENT_UINT64,
	ARGUMENT_UINT,
	ARGUMENT_CHARS,       /* char * */
	ARGUMENT_STRING,      /* from its address in the target */
	ARGUMENT_PROCESS,     /* psinfo_t *, from a process's id */
	ARGUMENT_THREAD,      /* lwpsinfo_t *, from a thread's id */
	ARGUMENT_SIGNAL_INFO, /* siginfo_t * */
	ARGUMENT_POINTER,     /* void * */
	ARGUMENT_DECLARED,    /* by a provider block */
	ARGUMENT_OF_MODULE,   /* only the modules that have the probe can tell */
};

static inline bool argument_is_integer(enum argument_type type)
{
	return type == ARGUMENT_INT64 || type == ARGUMENT_INT || type == ARGUMENT_UINT64 ||
	       type == ARGUMENT_UINT;
}

/* The type that serves two probes. */
static inline enum argument_type argument_type_merge(enum argument_type a, enum argument_type b)
{
	if (a == b)
		return a;
	return argument_is_integer(a) && argument_is_integer(b) ? ARGUMENT_INT64 : ARGUMENT_MIXED;
}
