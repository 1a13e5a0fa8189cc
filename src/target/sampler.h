/* Samples threads for the `sample` hook, with neither perf events nor signals. At a random moment
 * of each interval it looks which threads are runnable, and stops those. */
#pragma once

#include "target/tracee.h"

/* Leaves target->sampler NULL if the options name no interval, and then the rest does nothing. */
int sampler_create(struct target *target, struct error *err);
/* Reports lost samples. */
void sampler_destroy(struct target *target);

void sampler_start(struct target *target);
/* Readable when it is time for sampler_look; negative without a sampler. */
int sampler_fd(const struct target *target);
/* True if a thread has stopped already. */
bool sampler_look(struct target *target);

void sampler_note_thread(struct thread *thread);
/* Before it exits or is let go. */
void sampler_note_end(struct thread *thread);
/* It has the leader's id by now, but still the old program's name. */
void sampler_note_exec(struct thread *thread);

/* Takes the sample that is due, if any, or sends the thread out of a firing for it. */
void sampler_note_trap(struct thread *thread, struct cpu_state *cpu);
