/* What the scheduler says of one thread. Asking does not disturb it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "x86_64/engine/cpu.h"

/* Keeps the files open that are read often. A zeroed one has none yet. */
struct activity {
	int state_file, times_file;
};

struct run_times {
	int64_t ran;    /* in nanoseconds; a scheduler tick behind while it is on a CPU */
	int64_t waited; /* for a CPU, not counting a wait that still lasts */
	uint64_t turns; /* how often it has been given one */
};

struct run_state {
	bool is_runnable;
	uint32_t cpu; /* the last that it had */
};

/* Each fails for a thread that is gone. */
bool activity_state(struct activity *activity, pid_t tid, struct run_state *state);
bool activity_times(struct activity *activity, pid_t tid, struct run_times *times);
/* Fails unless the thread is blocked. The kernel shows only its stack pointer, its PC and its
 * system call, if any; the other registers are 0. */
bool activity_blocked_call(pid_t tid, struct cpu_state *cpu);
/* The CPU time of all of a process's threads, past ones too; 0 if it is gone. */
int64_t activity_of_process(pid_t pid);
/* It can be used again afterwards. */
void activity_close(struct activity *activity);
