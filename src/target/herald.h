/* Tells the `event` hook what befalls processes and threads. Each function is called while the
 * thread concerned stands still, and does next to nothing unless its event is watched. */
#pragma once

#include "target/tracee.h"

void herald_clone(const struct thread *parent, pid_t child, bool is_thread);
/* At a thread's first stop, or at its end if it never gets that far. */
void herald_start(struct thread *thread);
void herald_exit(const struct thread *thread, int status);

void herald_exec(const struct thread *thread, uint64_t path);
void herald_exec_failure(const struct thread *thread, int error_number);
void herald_exec_success(const struct thread *thread);

/* Whether the signal is caught or fatal, and the hook wants to know. */
bool herald_watches_signal(const struct thread *thread, int signal);
/* The thread is about to be resumed with the signal. */
void herald_signal(struct thread *thread, const struct cpu_state *cpu);
void herald_note_trap(struct thread *thread, const struct cpu_state *cpu);

/* `cpu` is as the program knows it. If samples have a lane of their own, the thread need not be
 * stopped. */
void herald_sample(struct thread *thread, const struct cpu_state *cpu, const struct sample *sample);
