/* The clocks, and the CPU's number. */
#include "runtime/firing_time.h"
#include "runtime/guest.h"
#include "runtime/x86_64/syscall.h"

enum {
	KERNEL_CLOCK_REALTIME,
	KERNEL_CLOCK_MONOTONIC,
	KERNEL_CLOCK_THREAD = 3
};

/* No thread loses its CPU to another and gets it back in less time. */
#define UNBROKEN_RUN_NS 2000

static OUT_OF_LINE uint64_t kernel_clock(int clock)
{
	struct kernel_time now = { 0, 0 };
	raw_syscall(__NR_clock_gettime, clock, (long)&now, 0, 0, 0, 0);
	return now.seconds * 1000000000 + now.nanoseconds;
}

static uint64_t monotonic_clock(void)
{
	return kernel_clock(KERNEL_CLOCK_MONOTONIC);
}

uint64_t rt_timestamp(void)
{
	return firing_time(current_context(), monotonic_clock);
}

/* Not derived from the ticks: the wall clock is set and slewed. */
uint64_t rt_walltimestamp(void)
{
	struct runtime_state *state = &current_context()->runtime;
	uint64_t time = rt_timestamp();
	if (state->wall_time_read_at != time) {
		state->wall_time = kernel_clock(KERNEL_CLOCK_REALTIME);
		state->wall_time_read_at = time;
	}
	return state->wall_time;
}

/* Only the kernel knows when the thread did not run. Its clock is read some time after the
 * firing's, so the step is held to that of `timestamp`. */
static OUT_OF_LINE void read_cpu_time(struct context *context, uint64_t time)
{
	struct kept_facts *kept = &context->facts;
	const struct clock *clock = &context->runtime.clock;
	/* The tracer's clauses run for one thread after another. */
	if (context->runtime.in_tracer) {
		kept->cpu_time = ask(context, FACT_CPU_TIME, 0)->number;
		return;
	}
	uint64_t last = kept->cpu_time, now = kernel_clock(KERNEL_CLOCK_THREAD);
	if (now > last)
		kept->cpu_time = last ? smaller(now, last + time - kept->cpu_time_at) : now;
	/* Else a slow system call would make the next firing need one too. */
	kept->seen_running_at = clock->scale ? clock_from_ticks(clock, cpu_ticks()) : time;
}

uint64_t rt_vtimestamp(void)
{
	struct context *context = current_context();
	struct kept_facts *kept = &context->facts;
	uint64_t time = rt_timestamp(), unseen = time - kept->seen_running_at;
	if (time == kept->cpu_time_at)
		return kept->cpu_time;
	if (likely(unseen < UNBROKEN_RUN_NS)) {
		kept->cpu_time += unseen;
		kept->seen_running_at = time;
	} else {
		read_cpu_time(context, time);
	}
	kept->cpu_time_at = time;
	return kept->cpu_time;
}

uint64_t rt_cpu(void)
{
	const struct runtime_state *state = &current_context()->runtime;
	if (likely(state->clock.cpu_source != CPU_BY_SYSCALL))
		return cpu_number(state->clock.cpu_source);
	if (state->instant.registers)
		return state->instant.cpu;
	uint32_t cpu = 0;
	raw_syscall(__NR_getcpu, (long)&cpu, 0, 0, 0, 0, 0);
	return cpu;
}
