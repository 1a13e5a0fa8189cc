/* The JVM's flags that its costly probes depend on. The two halves name them by bit. */
#pragma once

enum jvm_flag {
	FLAG_METHODS,
	FLAG_ALLOCATIONS,
	FLAG_MONITORS,
	FLAG_COUNT
};

static const char flag_names[FLAG_COUNT][24] = {
	[FLAG_METHODS] = "DTraceMethodProbes",
	[FLAG_ALLOCATIONS] = "DTraceAllocProbes",
	[FLAG_MONITORS] = "DTraceMonitorProbes",
};

/* In wanted_flags. When an exception leaves a method that C1 has inlined, no return fires. */
#define WITHOUT_INLINING (1U << FLAG_COUNT)
/* In what flags_that_are_on() returns, which must not be 0. */
#define FLAGS_WERE_READ (1U << FLAG_COUNT)
