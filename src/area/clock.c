#include "area/clock.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "abi/tables.h"
#include "runtime/x86_64/host.h"

#define CLOCK_SOURCE_FILE "/sys/devices/system/clocksource/clocksource0/current_clocksource"
#define SAMPLE_TRIES 8
/* The measured interval is this many times as long as its ends are uncertain. */
#define CALIBRATION_PRECISION 4000
#define CALIBRATION_MAX_NS 20000000

struct sample {
	uint64_t ticks, nanoseconds;
	uint64_t uncertainty; /* in ticks, either way */
};

static uint64_t kernel_time(clockid_t id)
{
	struct timespec now;
	clock_gettime(id, &now);
	return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The kernel gives up the CPU's counter when it finds it unsteady, or unequal between CPUs. */
static bool kernel_trusts_ticks(void)
{
	FILE *file = fopen(CLOCK_SOURCE_FILE, "re");
	if (!file)
		return false;
	char name[32];
	bool trusted = fgets(name, sizeof name, file) && !strcmp(name, CPU_CLOCK_SOURCE "\n");
	fclose(file);
	return trusted;
}

static struct sample take_sample(clockid_t id)
{
	struct sample best = { .uncertainty = UINT64_MAX };
	for (int i = 0; i < SAMPLE_TRIES; i++) {
		uint64_t before = cpu_ticks();
		uint64_t nanoseconds = kernel_time(id);
		uint64_t half = (cpu_ticks() - before) / 2;
		if (half < best.uncertainty)
			best = (struct sample){ before + half, nanoseconds, half };
	}
	return best;
}

void clock_calibrate(struct clock *clock)
{
	*clock = (struct clock){ .cpu_source = best_cpu_source() };
	if (!kernel_trusts_ticks())
		return;

	struct sample first = take_sample(CLOCK_MONOTONIC_RAW);
	uint64_t ticks, nanoseconds, uncertainty;
	do {
		struct sample last = take_sample(CLOCK_MONOTONIC_RAW);
		ticks = last.ticks - first.ticks;
		nanoseconds = last.nanoseconds - first.nanoseconds;
		uncertainty = first.uncertainty + last.uncertainty;
	} while (ticks / CALIBRATION_PRECISION <= uncertainty && nanoseconds < CALIBRATION_MAX_NS);

	struct sample base = take_sample(CLOCK_MONOTONIC);
	clock->base = base.nanoseconds;
	clock->base_ticks = base.ticks;
	clock->scale = ((unsigned __int128)nanoseconds << 32) / ticks;
}

uint64_t clock_now(const struct clock *clock)
{
	return clock->scale ? clock_from_ticks(clock, cpu_ticks()) : kernel_time(CLOCK_MONOTONIC);
}
