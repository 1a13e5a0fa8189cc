/* What the guest's files share: BEAM's tagged terms, and its processes.
 *
 * Handlers run on a scheduler's C stack, which the JIT switches to before it calls into the VM.
 * That may be as small as 160 KiB. */
#pragma once

#include "adapter/erlang/layout.h"
#include "adapter/guest/guest.h"

/* For a function that is named in a probe's description. */
#if __has_attribute(noipa)
#define HOLDS_PROBE __attribute__((noipa))
#else
#define HOLDS_PROBE __attribute__((noinline))
#endif
#define HANDLER(name)                                                                              \
	FOR_TRACER void name(struct hooked_call *call);                                            \
	void name(struct hooked_call *call)

enum {
	NON_VALUE = 0,
	NIL = 0x3b
};

IMPORTED int enif_is_atom(void *env, term value);
IMPORTED int enif_is_pid(void *env, term value);
IMPORTED int enif_get_int(void *env, term value, int *out);
IMPORTED int enif_get_tuple(void *env, term value, int *arity, const term **elements);
IMPORTED int enif_get_list_cell(void *env, term value, term *head, term *tail);
IMPORTED const union beam_process *erts_pid2proc_opt(void *caller, unsigned held_locks, term pid,
                                                     unsigned wanted_locks, int flags);

/* The VM's printing and allocation may set errno. */
IMPORTED int *errno_location(void) __asm__("__errno_location");

/* Takes no lock, so the result may only be compared. `pid` may be any word. */
static inline const union beam_process *find_process(term pid)
{
	const int even_if_exiting = 1;
	return erts_pid2proc_opt(NULL, 0, pid, 0, even_if_exiting);
}
