/* The probes, each with one site, whichever hook leads there. The caller holds the GIL. */
#pragma once

#include "adapter/python/guest/cpython.h"

DECLARE_PROBE(python, function__entry);
DECLARE_PROBE(python, function__return);
DECLARE_PROBE(python, line);
DECLARE_PROBE(python, exception);
DECLARE_PROBE(python, gc__start);
DECLARE_PROBE(python, gc__done);

static inline bool wants_calls(void)
{
	return IS_ENABLED(python, function__entry) || IS_ENABLED(python, function__return);
}

static inline bool wants_steps(void)
{
	return IS_ENABLED(python, line) || IS_ENABLED(python, exception);
}

static inline bool wants_collections(void)
{
	return IS_ENABLED(python, gc__start) || IS_ENABLED(python, gc__done);
}

/* An offset counts bytes of bytecode. A negative one stands for the code's first line. */
void function_entry(struct object *code, int offset);
void function_return(struct object *code, int offset);
void line_start(struct object *code, int line);
/* For each frame that an exception reaches. It fires in the first. */
void exception_raise(struct object *frame, const struct type *type, struct object *traceback);
void collection_start(int generation);
void collection_done(long unreachable);
