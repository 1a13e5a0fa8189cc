/* Every system call that a process makes only because it is traced, and what seccomp filters do to
 * them. */
#pragma once

#include <linux/filter.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* A bit for each call. A zeroed one forbids nothing, and those of stacked filters add up. */
struct bans {
	uint32_t denied, fatal;
};

enum call_purpose {
	CALLS_TO_STOP = 1,       /* the kernel's doing, when a stop interrupts a sleep */
	CALLS_TO_RUN = 2,        /* for as long as the process is traced */
	CALLS_TO_INSTALL = 4,    /* at the start, and after each exec */
	CALLS_TO_RECEIVE = 8,    /* the shared area, where it cannot be opened */
	CALLS_TO_SIGNAL = 16,    /* raise() and stop() */
	CALLS_TO_WRITE = 32,     /* copyout() and copyoutstr() */
	CALLS_FOR_CPU_TIME = 64, /* vtimestamp */
	CALLS_FOR_PARENT = 128,  /* ppid and progenyof() */
	CALLS_FOR_STACKS = 256,  /* deep recursion under the CPython adapter */
	CALLS_FOR_TAGS = 512, /* utag and jstack(), if only the kernel tells the thread pointer */
};

/* From now on CALLS_TO_RUN includes these, which only some scripts need. */
void bans_extend_run(unsigned purposes);

void bans_add_program(struct bans *bans, const struct sock_filter *program, size_t length);
/* Those of the calling process. It tries the calls in throw-away children, once. */
void bans_add_own(struct bans *bans);

/* Fails with words such as "may kill it for mmap, which tracing needs". */
int bans_check(struct bans bans, unsigned purposes, struct error *err);
