/* Runs firing functions inside the tracer. Code, context and scratch are private, and the stack is
 * the caller's; only the upper half of a lane is shared. A runner sets the calling thread's GS
 * base. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "abi/interpreter.h"
#include "abi/tag.h"
#include "abi/unwind.h"
#include "area/area.h"

struct runner;

/* The front end passes a `consume` that empties rings and tables (consumer_make_room), which its
 * clauses call when they lack room. The supervisor passes NULL: its clauses have a reserve of their
 * own, and then wait a tenth of a second at most. */
int runner_create(struct area *area, void (*consume)(void *argument), void *argument,
                  struct runner **out, struct error *err);
void runner_destroy(struct runner *runner);
/* Clauses that use a fact (abi/facts.h) need this. */
void runner_set_answerer(struct runner *runner,
                         void (*answer)(int32_t asker, struct question, struct answer *));

/* Copies `size` bytes to `offset` in the runner's code region, which starts out holding the
 * runtime (runtime/blob.h) and grows as needed. Offsets count from the region's start. */
int runner_write_code(struct runner *runner, size_t offset, const void *code, size_t size,
                      struct error *err);

struct tracer_firing {
	size_t function; /* its offset in the code region */
	uint32_t lane;   /* open or just closed, and its thread, if any, stopped outside a firing */
	uint32_t probe;
	int32_t pid, tid;
	const char *execname;
	int32_t memory_pid; /* the process or thread whose memory copyin reads, or 0 for none */
	int32_t error_number;
	int64_t args[PROBE_ARGS_MAX];
	struct thread_instant instant;
	const struct thread_stack *stack; /* in all of a runner's firings, or in none */
	const struct thread_tags *tags;   /* likewise */
	const struct interpreters
		*interpreters; /* likewise; the thread pointer is that of `tags` */
};

/* Ignores the gate, so that END runs after exit(). */
int runner_fire(struct runner *runner, const struct tracer_firing *firing, struct error *err);
