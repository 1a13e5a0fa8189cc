/* The part of the shared area that the supervisor and the trampolines work with. */
#pragma once

#include <stdint.h>

/* Clauses fire only while the gate is open. The kernel sets FUTEX_OWNER_DIED in `owner` when the
 * supervisor dies, so one load of the four bytes from GATE_TEST_OFFSET tests both words. */
struct gate {
	uint32_t owner;   /* a robust futex that holds the supervisor's thread id */
	uint32_t stopped; /* 1 once the script has called exit(), or the run is ending */
};

#define GATE_TEST_OFFSET 3

static inline int gate_is_open(const volatile struct gate *gate)
{
	return !(gate->owner >> 24) && !gate->stopped;
}

/* In the area's header. */
struct engine_shared {
	struct gate gate;
	uint8_t own_cache_line[56];
	uint32_t doorbell; /* a futex that targets bump to call the supervisor */
};

/* In each thread's context. */
struct engine_thread {
	uint64_t saved[16]; /* the program's registers during a firing */
};
