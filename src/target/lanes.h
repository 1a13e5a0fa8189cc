/* Gives each thread a lane of the shared area. A process maps lanes a chunk at a time, so that
 * its address space grows with its own threads only. */
#pragma once

#include "target/tracee.h"

/* Where a chunk ends that holds the lanes before `needed`. Spare ones save injected calls, but
 * are not for a process whose address space is limited. */
uint32_t lane_chunk_end(const struct thread *thread, uint32_t needed);
uint64_t lane_idle_base(const struct space *space);

/* For a held thread. One that has a lane, from before an exec, keeps it. One for which there is
 * none fires nothing, and is counted. */
void lane_assign(struct thread *thread);
/* Gives one to a thread that will never run, and so needs no mapping of it. */
void lane_lend(struct thread *thread);
/* Lets the return probe fire for a call whose entry the thread never passed. */
void lane_note_open_syscall(const struct thread *thread, uint64_t pc, long number);
/* Repairs what a thread that will not run again has left half done. */
void lane_close(const struct thread *thread);
void lane_release(struct thread *thread);

/* NULL for a thread without a lane. */
struct engine_thread *lane_engine(const struct thread *thread);
