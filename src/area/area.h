/* The tracer's side of the shared area (abi/area.h). The front end makes it before it forks the
 * supervisor, and both may then call anything here. Which lanes are free is the caller's to know.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "abi/area.h"
#include "base/error.h"

#define AREA_SIZE_MAX (1u << 30)

/* Zero asks for the default, and no size is above AREA_SIZE_MAX. Only what is used takes memory. */
struct area_limits {
	uint64_t bufsize;      /* each thread's ring: 1 MiB */
	uint64_t aggsize;      /* each thread's aggregation entries: 2 MiB */
	uint64_t dynvarsize;   /* global associative arrays: 4 MiB; each thread's get a quarter */
	uint64_t scratchsize;  /* alloca() and copyin() in one firing: 64 KiB */
	uint32_t lanes;        /* 4096 */
	uint32_t speculations; /* 256 */
};

struct area;

/* Borrows `program`. */
int area_create(const struct program_desc *program, const struct area_limits *limits,
                struct area **out, struct error *err);
void area_destroy(struct area *area);

int area_fd(const struct area *area); /* close-on-exec */
/* All multiples of the page size. The fixed part is at offset 0 of the file. */
size_t area_fixed_size(const struct area *area);
size_t area_lane_size(const struct area *area);
uint64_t area_lane_offset(const struct area *area, uint32_t lane);
size_t area_gs_offset(const struct area *area);  /* within a lane */
size_t area_stack_size(const struct area *area); /* a lane starts with its stack */
/* Room enough for the runtime and the script's code. */
size_t area_code_size(const struct area *area);

uint32_t area_lane_limit(const struct area *area);
/* Whether that is below what was asked for, to fit the tracer's limit on address space. */
bool area_is_cramped(const struct area *area);
/* One more than the highest lane that was ever opened, by either process. Prefer low ones. */
uint32_t area_lanes_used(const struct area *area);
const struct program_desc *area_program(const struct area *area);
const struct layout *area_layout(const struct area *area);
/* The clock of D's `timestamp`. */
uint64_t area_now(const struct area *area);

/* Targets can write to all three. */
struct area_header *area_header(const struct area *area);
struct context *area_context(const struct area *area, uint32_t lane);
struct lane *area_lane(const struct area *area, uint32_t lane);

/* Takes one lane out of the file that targets map, so that what it holds can be believed. Call it
 * once, before the lane is opened and before the supervisor is forked. */
int area_make_lane_private(struct area *area, uint32_t lane, struct error *err);
bool area_lane_is_private(const struct area *area, const struct lane *lane);

struct lane_owner {
	int32_t pid, tid;
	const char *execname;
	uint64_t fixed_address; /* where that process has the fixed part */
	uint64_t lane_address;  /* and the start of this lane; its GS base is area_gs_offset on */
	bool waits;             /* for room, where the others drop */
};

/* Fills the context, with `engine` zeroed, and empties the thread-local variables. The front end
 * opens its own lane too, with no addresses. */
void area_lane_open(struct area *area, uint32_t lane, const struct lane_owner *owner);
/* After exec: the same, but the variables stay. */
void area_lane_reopen(struct area *area, uint32_t lane, const struct lane_owner *owner);
/* For a thread that will never fire again, wherever it stopped. The variables stay until the lane
 * is opened anew, which may be at once. */
void area_lane_close(struct area *area, uint32_t lane);

/* The thread for which this process opened the lane, until it is disowned; else 0. */
int32_t area_lane_thread(const struct area *area, uint32_t lane);
void area_lane_disown(struct area *area, uint32_t lane);

struct probe_names {
	const char *provider, *module, *function, *name;
	bool per_process; /* the provider is shown with the firing process's pid behind it */
};

static inline const char *probe_names_part(const struct probe_names *names, enum probe_part part)
{
	const char *parts[] = { names->provider, names->module, names->function, names->name };
	return parts[part] ? parts[part] : "";
}

/* Gives clauses the text of probefunc and its kin. Fails when ids or room for names run out. */
int area_define_probe(struct area *area, uint32_t id, const struct probe_names *names,
                      struct error *err);

/* Wakes the consumer, or keeps it from its next sleep. Safe in a signal handler. */
void area_ring_bell(const struct area *area);

/* Threads for which there was no lane. */
void area_note_untraced_thread(struct area *area);
uint64_t area_untraced_threads(const struct area *area);

/* Closes the gate for the end of the run. */
void area_stop(struct area *area);
/* The calling thread has taken the gate. */
void area_note_gate_owner(struct area *area);
/* Notes damage if a seal of the fixed part is broken, or if the gate is in a state that neither
 * exit(), area_stop nor its owner's death explains. */
void area_check(struct area *area);
/* The same for the seals of a lane below area_lanes_used. */
void area_check_lane(struct area *area, uint32_t lane);
/* Damage is remembered out of the targets' reach, whichever tracer process saw it. */
void area_note_damage(struct area *area);
bool area_is_damaged(const struct area *area);
