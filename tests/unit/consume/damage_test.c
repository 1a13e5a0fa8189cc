/* Whatever a target does to the area, and wherever it dies, the tracer goes on. */
#include <signal.h>
#include <sys/wait.h>

#include "consume/rig.h"

static const struct area_limits tiny = { .bufsize = 4096, .aggsize = 8192, .dynvarsize = 4096 };
static uint64_t seed;

static void use_everything(void)
{
	for (int i = 0; i < 40; i++) {
		uint64_t key = next_random(&seed) % 300;
		uint32_t array = i % 2 ? ARRAY_THREAD_LOCAL : 0;
		current_context()->strings_used = 0;
		const struct string *name = RT(rt_probe_part)(i % PROBE_PART_COUNT);
		record_number(0, i);
		count_number(key);
		++*RT(rt_aggregate_string)(AGGREGATE_SELECTOR(SHAPE_TEXT, 2), name);
		aggregate_without_keys(i);
		RT(rt_array_store)(array, &key, &key + 1, i % 3);
		RT(rt_array_store_string)(array + 1, &key, &key + 1, name);
		assert_in_range(RT(rt_array_load_string)(array + 1, &key, &key + 1)->length, 0,
		                STRSIZE);
	}
	record_printa();
}

/* Small numbers pass more checks than random ones, and so get further. */
static void scribble(void *start, size_t size, int count)
{
	for (int i = 0; i < count; i++)
		((uint32_t *)start)[next_random(&seed) % (size / 4)] =
			(uint32_t)next_random(&seed) >> next_random(&seed) % 32;
}

static void scribbling_is_reported_and_survived(void **state)
{
	for (int round = 0; round < 30; round++) {
		seed = round;
		rig_start(tiny);
		rig.checks_order = false;
		struct runner *runner = NULL;
		struct error err;
		const struct layout *layout = area_layout(rig.area);
		char *fixed = (char *)area_header(rig.area);
		struct array_table *globals = (void *)(fixed + layout->global_arrays.offset);
		assert_int_equal(
			runner_create(rig.area, consumer_make_room, rig.consumer, &runner, &err),
			0);
		for (int step = 0; step < 30; step++) {
			fire_in_tracer(runner, (struct tracer_firing){ .probe = 1 },
			               use_everything);
			scribble(area_lane(rig.area, 0), sizeof(struct lane), 2);
			scribble(area_lane(rig.area, 0), layout->ring + layout->ring_size,
			         10 * round);
			scribble(area_context(rig.area, 0), sizeof(struct context), 20);
			scribble(&globals->heap_used, 4096,
			         40); /* the lock has a test of its own */
			scribble(fixed + layout->probe_table, 32, 1);
			consumer_poll(rig.consumer);
		}
		area_lane_close(rig.area, 0);
		consumer_finish(rig.consumer);
		assert_true(area_is_damaged(rig.area));
		runner_destroy(runner);
		rig_stop(state);
	}
}

static void fire_for_ever(void)
{
	alarm(60);
	enter_lane(rig.area, 1, true);
	for (uint64_t number = rig.next_number[1];; number++) {
		begin_firing(PROBE_MAIN);
		record_number(1, number);
		count_number(number % 1000);
		end_firing();
	}
}

static void a_killed_thread_leaves_its_lane_sound(void **state)
{
	const int kills = 40;
	rig_start((struct area_limits){ .aggsize = 32768 });
	for (int round = 0; round < kills; round++) {
		uint64_t before = rig.records;
		pid_t child = fork();
		assert_true(child >= 0);
		if (!child)
			fire_for_ever();
		while (rig.records == before)
			consumer_poll(rig.consumer);
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
		area_lane_close(rig.area, 1);
		consumer_drain(rig.consumer);
	}
	consumer_finish(rig.consumer);
	assert_string_equal(buffer_text(&rig.messages), "");
	assert_int_equal(rig.records, rig.next_number[1]);

	uint64_t counted = 0;
	for (char *line = buffer_text(&rig.rows); *line; line++)
		counted += strtoull(strchr(line + strlen("number "), ' '), &line, 10);
	assert_in_range(counted, rig.records - kills, rig.records);
}

UNIT_TESTS(TEST(scribbling_is_reported_and_survived), TEST(a_killed_thread_leaves_its_lane_sound))
