/* Puts the runtime and the shared area into a process. The runtime's mapping holds:
 *
 *   | journal header, injected code | code region: variables, text | step buffers |
 */
#pragma once

#include "target/tracee.h"

/* `thread` is held. */
int guest_install(struct thread *thread, struct error *err);
/* Copies the code that has been generated since. */
int guest_update_code(struct space *space, struct error *err);

uint64_t guest_injection_code(const struct space *space);
uint64_t guest_step_buffers(const struct space *space);
/* The size of a set of step buffers: one for each lane. */
size_t guest_step_buffers_size(const struct target *target);
