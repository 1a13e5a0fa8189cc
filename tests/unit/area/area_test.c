#include <sys/stat.h>
#include <time.h>

#include "area/one_lane.h"

static uint64_t kernel_time(clockid_t id)
{
	struct timespec now;
	clock_gettime(id, &now);
	return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Bracketed at both ends, so that a busy machine only widens what is allowed. */
static void check_rate(clockid_t id)
{
	uint64_t before[2], stamp[2], after[2];
	for (int i = 0; i < 2; i++) {
		usleep(50000);
		begin_firing(1);
		before[i] = kernel_time(id);
		stamp[i] = RT(rt_timestamp)();
		after[i] = kernel_time(id);
		assert_int_equal(RT(rt_timestamp)(), stamp[i]);
	}
	assert_in_range(stamp[1] - stamp[0], (before[1] - after[0]) / 1000 * 999,
	                (after[1] - before[0]) / 1000 * 1001);
}

static void timestamp_keeps_the_kernels_pace(void **state)
{
	struct clock *clock = &current_context()->runtime.clock;
	check_rate(clock->scale ? CLOCK_MONOTONIC_RAW : CLOCK_MONOTONIC);
	clock->scale = 0;
	check_rate(CLOCK_MONOTONIC);

	uint64_t before = kernel_time(CLOCK_REALTIME), wall = RT(rt_walltimestamp)();
	assert_in_range(wall, before, kernel_time(CLOCK_REALTIME));
}

static void every_source_names_the_cpu(void **state)
{
	cpu_set_t allowed, one;
	assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
		for (int source = 0; source <= (int)best_cpu_source(); source++) {
			current_context()->runtime.clock.cpu_source = source;
			assert_int_equal(RT(rt_cpu)(), cpu);
		}
	}
	sched_setaffinity(0, sizeof allowed, &allowed);
}

static void the_file_is_sparse_and_cannot_shrink(void **state)
{
	for (uint32_t i = 0; i < 1000; i++)
		enter_lane(area, i % area_lane_limit(area), false);
	struct stat status;
	assert_int_equal(fstat(area_fd(area), &status), 0);
	assert_in_range(status.st_blocks * 512, 1, status.st_size / 2);
	assert_int_equal(area_lanes_used(area), area_lane_limit(area));
	assert_int_equal(ftruncate(area_fd(area), 0), -1);
}

UNIT_TESTS(TEST(timestamp_keeps_the_kernels_pace), TEST(every_source_names_the_cpu),
           TEST(the_file_is_sparse_and_cannot_shrink))
