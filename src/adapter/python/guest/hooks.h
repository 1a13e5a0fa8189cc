/* The ways in which the guest gets into the interpreter. All need the GIL. Those called _update
 * make the current interpreter or thread fit the enabled probes, and may leave an exception set. */
#pragma once

#include "adapter/python/guest/cpython.h"
#include "adapter/python/guest/warnings.h"

/* switch.c: updates every hook, and keeps the exception that is being raised. */
void hooks_update(struct thread_state *thread);

/* evaluator.c: calls, up to 3.11. */
frame_evaluator evaluate_with_probes;

/* stack.c: the default evaluator, on a new stack if the thread's runs low. */
frame_evaluator evaluate_with_room;

/* subscript.c: `__getitem__` calls in early releases of 3.11. */
void subscript_expose_all(void);
void subscript_expose_after(struct frame *frame, struct object *code);

/* tracing.c: lines and exceptions, up to 3.11. It leaves no exception. */
void tracing_update(struct thread_state *thread);

/* monitoring.c: calls, lines and exceptions, from 3.12 on. */
void monitoring_update(void);

/* collector.c: garbage collections. */
void collector_update(void);
