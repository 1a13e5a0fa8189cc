/* The guest's half of the supervisor: all that runs in a target besides clauses. */
#pragma once

#include <stdint.h>

#include "abi/area.h"
#include "abi/tag.h"

extern struct engine_process rt_engine;

/* The calling thread's context, whatever its lane's state. */
struct context *engine_context(void);

/* Waits until the supervisor has served the request, or has died. */
void engine_call_supervisor(enum engine_request request);

/* Calls the supervisor if the system call that is about to be made is a guarded act. */
void engine_guard(uint32_t number, const int64_t *args);

/* For a system call that has HOOK_FORGET_PATHS. */
void facts_note_file_call(uint32_t number, const int64_t *args);

/* The address of a thread's instance of a thread-local variable, or 0. Ignores `load`. */
uint64_t thread_variable(struct context *context, const struct tag_source *source, uint64_t thread);
/* Lets the supervisor find the tag of a thread that calls it, whose registers it cannot read. */
void tag_note_thread(struct context *context);
/* The same for its native frames. */
void walk_note_thread(struct context *context);
/* The same for its interpreted frames. */
void interpreters_note_thread(struct context *context);

/* A firing function, for the site at the loader's debug hook. */
void rt_loader_event(void);
/* Another, for the site in an adapter's guest_warn. */
void rt_adapter_warning(void);

/* The registers of a system call, as its dispatcher saved them. */
struct syscall_frame {
	uint64_t flags;
	int64_t number_or_result;
	int64_t args[6];
	const uint8_t *resume;
	uint64_t preserved[6]; /* the first of uregs[] */
};

/* The site's identity, which its stub keeps at the place where the dispatcher returns. */
uint32_t syscall_frame_site(const struct syscall_frame *frame);

void rt_syscall_entered(const struct syscall_frame *frame);
void rt_syscall_returned(const struct syscall_frame *frame);

/* The supervisor injects calls to these. They return an address, or a negated errno. */
long rt_open_area(const char *path, uint64_t size);
long rt_receive_area(uint64_t size);
long rt_map_further(uint64_t mapped, uint64_t skip, uint64_t size);
