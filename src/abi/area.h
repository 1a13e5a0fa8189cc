/* The memory that the tracer shares with every traced process:
 *
 *   | fixed part: header, globals, probe names | lane 0 | lane 1 | ...
 *
 * A lane serves one thread at a time, and the thread's GS base points into it:
 *
 *   | private stack, scratch | struct context | struct lane | self->, ring, aggregations |
 *                                             ^ GS base, on a page boundary
 *
 * A process maps lanes piecemeal, so none is at a fixed distance from the fixed part. When the
 * tracer runs a clause, all that lies below the GS base is its own private memory. Only that
 * half may hold addresses; the rest holds offsets, since a target can write anything there. */
#pragma once

#include <stdint.h>

#include "abi/engine.h"

#define PROBE_ARGS_MAX 12

struct area_header {
	struct engine_shared engine;
};

/* Ends at the GS base. */
struct context {
	uint64_t gs_base;   /* its own address, for C code */
	uint64_t area;      /* where this process has the fixed part */
	uint64_t stack_top; /* of the private stack; aligned to 16 */
	int64_t args[PROBE_ARGS_MAX];
	uint32_t probe; /* the id of the probe that is firing */
	int32_t pid, tid;
	int32_t error_number; /* D's errno */
	struct engine_thread engine;
};

/* Starts at the GS base. */
struct lane {
	uint64_t firing;    /* not zero from before a firing's first clause until after its last */
	uint64_t reentered; /* firings skipped because `firing` was set */
};
