/* Shows a handler the original address of a moved instruction. That may lie under a jump, so the
 * thread's system calls are watched until the handler returns, and the saved PC is put right. */
#pragma once

#include "target/tracee.h"

/* At a signal's stop. False if the PC stands for no instruction of the program. */
bool fault_show_original_pc(struct thread *thread, struct cpu_state *cpu);

/* Each takes a thread at the stop that it names. */
void fault_note_trap(struct thread *thread, const struct cpu_state *cpu);
void fault_note_syscall(struct thread *thread, const struct cpu_state *cpu);
