/* The code between a site and its firing function. Sites that differ only in their probe share a
 * routine; each has a stub that names the probe and calls the routine. An inline stub runs a
 * snippet first, and seldom needs the call. The thread's stack gets at most 40 bytes, below the red
 * zone. */
#pragma once

#include "base/buffer.h"
#include "x86_64/encode/snippet.h"
#include "x86_64/engine/location.h"

/* It has no padding, so that routines compare as bytes. */
struct routine_spec {
	struct location args[PROBE_ARGS_MAX];
	struct location return_slot; /* if `uses_caller`; the constant 0 where it is unknown */
	uint64_t pc;                 /* the site's address, if it is among `used_registers` */
	uint64_t gate;               /* the addresses are the target's */
	/* For threads without and with `is_descendant`. One of them may be 0. */
	uint64_t function, descendant_function;
	const struct snippet *snippet; /* NULL unless there is only one function, or two equal */
	uint32_t clobbered;            /* REG_BIT mask, of both functions together */
	uint16_t used_arguments;
	bool ignores_stop; /* it runs for as long as the supervisor lives */
	bool lacks_red_zone;
	uint32_t used_registers; /* UREG_BIT mask */
	uint32_t uses_caller;
};

/* Returns the routine's offset in `pool`. */
size_t routine_write(struct buffer *pool, const struct routine_spec *spec);

struct stub {
	size_t routine;
	uint32_t probe;
	bool has_datum;
	int32_t datum;
	bool lacks_red_zone;
};

void stub_write(struct buffer *pool, const struct stub *stub);

/* What an inline stub leaves to be written out of the way. */
struct stub_tail {
	const struct routine_spec *spec;
	const struct stub *stub;
	size_t snippet, reentered, leave, last; /* places in the pool */
};

/* Runs the snippet of `spec`. The stub's routine is that of the same spec without it, and is needed
 * only if the snippet has exits. The tail borrows both, and must be written to the same pool. */
struct stub_tail inline_stub_write(struct buffer *pool, const struct routine_spec *spec,
                                   const struct stub *stub);
void stub_tail_write(struct buffer *pool, const struct stub_tail *tail);

/* Whether the routine reads its stubs' datum. */
bool routine_needs_datum(const struct routine_spec *spec);

/* Calls `handler` by way of the guest's `entry`, as abi/hook.h says. */
void hook_stub_write(struct buffer *pool, uint64_t entry, uint64_t handler, uint64_t site);

/* Stands in for a `ret`, after a call of `function` with the place of the return address and a
 * place in the pool. Returns the handle with which encode_aim sets the latter. */
size_t return_stub_write(struct buffer *pool, uint64_t function);
