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

#include <stddef.h>
#include <stdint.h>

#include "abi/engine.h"
#include "abi/facts.h"
#include "abi/program.h"
#include "abi/x86_64/registers.h"

#define PROBE_ARGS_MAX 12
#define PROBE_ID_BEGIN 1
#define PROBE_ID_END 2
#define PROBE_ID_ERROR 3
#define PROBE_IDS_MAX (1u << 20)
#define EXECNAME_MAX 15
#define CACHE_LINE 64
/* The most stack that generated code may use. The runtime has its own share on top. */
#define FIRING_STACK_MAX (112 * 1024)

enum bell {
	BELL_QUIET,
	BELL_RUNG,
	BELL_SLEEPING
};

/* Nothing that a stray write is likely to leave. */
#define EXIT_MARK 0x9c4e27d1u
/* Zeros pass for an empty ring or table, so a wild write is known by the seals that it breaks. */
#define AREA_SEAL 0x5ea1d7c3u

struct area_header {
	struct engine_shared engine;
	uint32_t wants_bell; /* the consumer has stopped polling, so the next record must wake it */
	_Alignas(CACHE_LINE) uint32_t bell; /* the futex on which the consumer sleeps */
	uint32_t exited;                    /* EXIT_MARK once the script has called exit() */
	int32_t exit_status;
	uint32_t seal;
};

/* Where a table of associative arrays' elements lies (abi/tables.h). */
struct array_layout {
	uint64_t offset;
	uint32_t bucket_count; /* a power of two */
	uint32_t heap_words;
};

/* Sizes and offsets, the same for all lanes. Each context has a copy. */
struct layout {
	uint32_t strsize;
	uint32_t globals_size, thread_size, open_locals_size;
	/* From the start of the fixed part. */
	struct array_layout global_arrays;
	uint64_t probe_table, probe_text;
	uint64_t speculations, speculation_count; /* a 32-bit generation for each id */
	uint64_t frame_texts;                     /* 0 unless the script calls jstack() */
	uint64_t unwind_tables, unwind_tables_size;
	/* From the GS base. */
	int64_t walk_memory;
	int64_t strings, strings_end, scratch, discard;
	int64_t jstack_workspace;
	uint64_t scratch_size;
	uint64_t ring, ring_size; /* a power of two; a record may run on past its end */
	uint64_t index, banks;
	uint32_t index_slots; /* a power of two */
	uint32_t bank_words;
	uint64_t both_banks_words;
	struct array_layout thread_arrays;
};

enum cpu_source {
	CPU_BY_SYSCALL,
	CPU_BY_RDTSCP,
	CPU_BY_RDPID
};

/* Nanoseconds are base + ((ticks - base_ticks) * scale >> 32). */
struct clock {
	uint64_t base, base_ticks;
	uint64_t scale; /* 0 where the CPU's counter is not to be trusted */
	enum cpu_source cpu_source;
};

/* What a firing does when its ring or table is full. */
enum patience {
	PATIENCE_NONE,      /* counts a drop */
	PATIENCE_UNLIMITED, /* waits as long as the run goes on */
	PATIENCE_BRIEF,     /* the supervisor: uses a reserve, then waits for a moment */
	PATIENCE_CONSUMER,  /* the front end: consumes */
};

/* What the tracer has seen of the thread that it samples, which may not be stopped. */
struct thread_instant {
	const uint64_t *registers; /* by enum ureg; NULL unless this is a sample */
	uint32_t cpu;
};

/* The part of a context that generated code leaves alone. */
struct runtime_state {
	struct layout layout;
	struct clock clock;
	uint64_t last_time;
	uint64_t wall_time, wall_time_read_at;
	uint64_t random;       /* the state of rand(), or 0 before its first call */
	uint64_t record;       /* the address of the one being written */
	uint64_t ring_limit;   /* up to here the ring's head moves without a look at its tail */
	uint64_t cpu_known_at; /* the time of the last record, which was made on `cpu` */
	uint32_t cpu;
	uint32_t lane_number;
	enum patience patience;
	bool in_tracer;
	int32_t remote_pid; /* whose memory the tracer's clauses read; 0 for nobody's */
	struct thread_instant instant;
	void (*consume)(void *argument);
	void *consume_argument;
	void (*answer)(int32_t asker, struct question question, struct answer *answer);
	uint64_t hopeless_lock, hopeless_room; /* states that have outlasted a whole wait */
	uint32_t lock_count;
	uint32_t faulted_probe;
	int64_t faulted_args[PROBE_ARGS_MAX];
};

/* Ends at the GS base. */
struct context {
	struct inquiry inquiry;
	struct kept_facts facts;
	struct site_registers registers;
	struct runtime_state runtime;
	uint64_t execname[STRING_SIZE(EXECNAME_MAX) / 8]; /* a struct string */
	uint64_t null_string[STRING_SIZE(0) / 8];         /* an empty one, known by its address */
	uint64_t fault, fault_value;
	uint64_t strings_used, scratch_used;
	uint64_t next_token; /* where in scratch strtok() goes on, or 0 */
	uint64_t gs_base;    /* its own address, for C code */
	uint64_t area;       /* where this process has the fixed part */
	uint64_t stack_top;  /* of the private stack; aligned to 16 */
	int64_t args[PROBE_ARGS_MAX];
	uint32_t probe; /* the id of the probe that is firing */
	int32_t pid, tid;
	int32_t error_number; /* D's errno */
	struct engine_thread engine;
	uint32_t seal;
};

/* A firing starts by storing this in all 8 bytes of lane.firing, and ends by storing 0. In
 * between, the runtime replaces it with the firing's time, which is never below FIRING_TIME_MIN. */
#define FIRING_STARTED 1
#define FIRING_TIME_MIN 256
/* In its place for code that calls nothing, and has no return address at `engine.frame`. */
#define FIRING_INLINE 2
/* The thread waits for the supervisor, and runs no clause. */
#define FIRING_PARKED UINT64_MAX

enum drop_kind {
	DROP_RECORD,
	DROP_AGGREGATION,
	DROP_VARIABLE,
	DROP_NO_SPECULATION,
	DROP_KINDS
};

/* Starts at the GS base. Counters run on from one thread to the next. */
struct lane {
	uint64_t firing;    /* not zero from before a firing's first clause until after its last */
	uint64_t reentered; /* firings skipped because `firing` was set */
	uint64_t head;      /* bytes ever committed to the ring */
	uint32_t flips;     /* banks ever handed to the consumer; its low bit is the one in use */
	uint32_t bank_used[2]; /* in words */
	uint32_t index_mask, index_count;
	uint32_t waiting; /* for room */
	uint32_t drop_cpu;
	uint64_t drops[DROP_KINDS];

	/* Written by the consumer. */
	_Alignas(CACHE_LINE) uint64_t tail;
	uint32_t folded; /* banks that it has given back */
	uint32_t room;   /* a futex, bumped after either has moved */
	uint32_t seal;
};

/* Offsets from the GS base. */
#define GS_CONTEXT(field)                                                                          \
	((int32_t)offsetof(struct context, field) - (int32_t)sizeof(struct context))
#define GS_LANE(field) ((int32_t)offsetof(struct lane, field))
#define GS_THREAD_VARIABLES ((int32_t)sizeof(struct lane))
#define GS_KEYLESS_ROWS(program) (GS_THREAD_VARIABLES + (int32_t)(program)->thread_size)
#define GS_LOCALS(program) (-(int32_t)sizeof(struct context) - (int32_t)(program)->locals_size)
/* From context.area. */
#define AREA_GLOBALS ((int32_t)sizeof(struct area_header))
