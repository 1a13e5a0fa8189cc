#include <signal.h>
#include <sys/wait.h>

#include "area/one_lane.h"

#define LOCAL (ARRAY_THREAD_LOCAL | 1)

static int64_t load(uint32_t array, uint64_t key)
{
	return RT(rt_array_load)(array, &key, &key + 1);
}

static void store(uint32_t array, uint64_t key, int64_t value)
{
	RT(rt_array_store)(array, &key, &key + 1, value);
}

static void add_one(uint64_t key)
{
	RT(rt_array_add)(0, &key, &key + 1, 1, UINT64_MAX);
}

static void string_elements_follow_a_model(void **state)
{
	static const char text[] = "the quick brown fox jumps over the lazy dog, and back again";
	const char *model[2][100] = { 0 };
	uint64_t seed = 1;
	for (int i = 0; i < 50000; i++) {
		begin_firing(1);
		uint64_t local = next_random(&seed) % 2, index = next_random(&seed) % 100;
		uint64_t key[16] = { index % 10 };
		uint64_t *end = RT(rt_put_string)(key + 1, string_of(text + 49 + index / 10));
		uint32_t array = local ? LOCAL : 1;
		assert_text(RT(rt_array_load_string)(array, key, end),
		            model[local][index] ? model[local][index] : "");
		model[local][index] = i % 3 ? text + next_random(&seed) % sizeof text : NULL;
		const struct string *null =
			(const void *)((struct context *)own_lane())[-1].null_string;
		RT(rt_array_store_string)
		(array, key, end, i % 3 ? string_of(model[local][index]) : null);
	}
	assert_int_equal(own_lane()->drops[DROP_VARIABLE], 0);
}

static void a_full_table_drops_until_elements_are_freed(void **state)
{
	const int capacity = DYNVARSIZE / 32;
	for (int key = 0; key < capacity + 5; key++)
		store(0, key, key + 1);
	assert_int_equal(own_lane()->drops[DROP_VARIABLE], 5);
	assert_int_equal(load(0, capacity), 0);
	assert_int_equal(load(2, 0), 0);
	for (int key = 0; key < capacity; key++) {
		assert_int_equal(load(0, key), key + 1);
		store(0, key, 0);
		store(2, key, -1);
	}
	assert_int_equal(own_lane()->drops[DROP_VARIABLE], 5);
}

static void thread_variables_survive_exec_but_not_their_thread(void **state)
{
	uint64_t *scalar = (uint64_t *)((char *)own_lane() + GS_THREAD_VARIABLES);
	struct lane_owner owner = owner_of(area, 0, false);
	*scalar = 3;
	store(LOCAL, 7, 4);
	store(0, 7, 5);
	area_lane_reopen(area, 0, &owner);
	assert_int_equal(*scalar, 3);
	assert_int_equal(load(LOCAL, 7), 4);

	area_lane_close(area, 0);
	area_lane_open(area, 0, &owner);
	assert_int_equal(*scalar, 0);
	assert_int_equal(load(LOCAL, 7), 0);
	assert_int_equal(load(0, 7), 5);
}

static void add_often(uint32_t lane)
{
	for (int i = 0; i < 100000; i++)
		add_one(i % 10);
}

static void threads_add_exactly(void **state)
{
	struct worker workers[4];
	start_workers(workers, 4, (struct worker){ .area = area, .work = add_often });
	for (int i = 0; i < 4; i++)
		pthread_join(workers[i].thread, NULL);
	for (int key = 0; key < 10; key++)
		assert_int_equal(load(0, key), 40000);
}

static void a_killed_thread_leaves_the_table_usable(void **state)
{
	for (int round = 0; round < 30; round++) {
		int64_t before = load(0, 0);
		pid_t child = fork();
		assert_true(child >= 0);
		if (!child) {
			alarm(60);
			enter_lane(area, 1, false);
			for (int i = 0;; i++) {
				add_one(0);
				store(3, i % 3, i % 2);
			}
		}
		while (load(0, 0) == before)
			usleep(100);
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
		area_lane_close(area, 1);
		assert_true(load(0, 0) > before);
	}
	assert_int_equal(own_lane()->drops[DROP_VARIABLE], 0);
}

static void a_lock_that_is_never_released_makes_drops(void **state)
{
	char *fixed = (char *)area_header(area);
	struct array_table *table = (void *)(fixed + area_layout(area)->global_arrays.offset);
	table->lock = 6;
	area_header(area)->engine.gate.stopped = 1;
	for (int i = 0; i < 10000; i++)
		store(0, 1, 1);
	assert_int_equal(own_lane()->drops[DROP_VARIABLE], 10000);
	area_lane_close(area, 4);
	assert_int_equal(table->lock, 6);
	area_lane_close(area, 5);
	store(0, 1, 1);
	assert_int_equal(load(0, 1), 1);
}

UNIT_TESTS(TEST(string_elements_follow_a_model), TEST(a_full_table_drops_until_elements_are_freed),
           TEST(thread_variables_survive_exec_but_not_their_thread), TEST(threads_add_exactly),
           TEST(a_killed_thread_leaves_the_table_usable),
           TEST(a_lock_that_is_never_released_makes_drops))
