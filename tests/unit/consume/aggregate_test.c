#include "consume/rig.h"

#define KEYS 3000
#define ROUNDS 10

static void count_many(uint32_t lane)
{
	for (int i = 0; i < KEYS * ROUNDS; i++) {
		begin_firing(PROBE_MAIN);
		count_number(i % KEYS);
		count_number(i / ROUNDS);
		aggregate_without_keys(i % 2 ? -(int)lane : 8 + (int)lane);
		end_firing();
	}
}

static void print_counts(void)
{
	begin_firing(PROBE_MAIN);
	record_printa();
	end_firing();
}

static void check_counts(uint64_t aggsize)
{
	rig_start((struct area_limits){ .aggsize = aggsize });
	rig_run(count_many, true, print_counts);
	print_counts();
	consumer_finish(rig.consumer);

	struct buffer expected = { 0 };
	for (int key = 0; key < KEYS; key++)
		buffer_printf(&expected, "number %d %d\n", key, 2 * ROUNDS * THREADS);
	buffer_printf(&expected, "least -6\ngreatest 14\nmean 4\n"
	                         "spread -4:45000 -2:30000 -1:15000 8:90000\n");
	assert_string_equal(buffer_text(&rig.rows), buffer_text(&expected));
	assert_string_equal(buffer_text(&rig.messages), "");
	buffer_deinit(&expected);
}

static void snapshots_of_growing_tables_keep_counts_exact(void **state)
{
	check_counts(0);
}

static void full_tables_keep_counts_exact(void **state)
{
	check_counts(32768);
}

static void what_does_not_fit_is_reported(void **state)
{
	rig_start((struct area_limits){ .aggsize = 8192 });
	for (int key = 0; key < KEYS; key++)
		count_number(key);
	consumer_finish(rig.consumer);
	uint64_t rows = 0;
	for (size_t i = 0; i < rig.rows.size; i++)
		rows += rig.rows.bytes[i] == '\n';
	assert_in_range(rows, 1, KEYS - 1);
	assert_int_equal(rows + rig_reported("aggregation drops on CPU"), KEYS);
}

static void add_to(uint64_t *row, int64_t value)
{
	row[1] += value;
	row[0]++;
}

static void shapes_merge_and_rows_sort(void **state)
{
	const uint32_t by_text = AGGREGATE_SELECTOR(SHAPE_TEXT, 2);
	rig_start((struct area_limits){ 0 });
	begin_firing(PROBE_MAIN);
	for (int key = -2; key <= 2; key++)
		count_number(key);
	count_number(1);
	add_to(RT(rt_aggregate_string)(by_text, string_of("main")), 5);
	add_to(RT(rt_aggregate_string)(by_text, string_of("zero")), 0);
	add_to(RT(rt_aggregate_string)(by_text, string_of("mai")), 12);
	uint64_t key[4], *end = RT(rt_put_string)(key, string_of("negative"));
	add_to(RT(rt_aggregate)(by_text, key, end), -1);
	enter_lane(rig.area, 1, false);
	add_to(RT(rt_aggregate_word)(AGGREGATE_SELECTOR(SHAPE_FUNCTION, 2), PROBE_MAIN, 0), 7);
	area_lane_close(rig.area, 0);

	consumer_finish(rig.consumer);
	assert_string_equal(buffer_text(&rig.rows),
	                    "number 0 1\nnumber 2 1\nnumber -2 1\nnumber -1 1\nnumber 1 2\n"
	                    "name negative -1\nname zero 0\nname mai 12\nname main 12\n");
}

static void the_ends_of_the_range_aggregate(void **state)
{
	static const struct {
		int64_t value;
		const char *rows;
	} cases[] = {
		{ INT64_MIN, "least -9223372036854775808\ngreatest -9223372036854775808\n"
		             "mean -9223372036854775808\nspread -4611686018427387904:1\n" },
		{ INT64_MAX, "least 9223372036854775807\ngreatest 9223372036854775807\n"
		             "mean 9223372036854775807\nspread 4611686018427387904:1\n" },
		{ 0, "least 0\ngreatest 0\nmean 0\nspread 0:1\n" },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		rig_start((struct area_limits){ 0 });
		aggregate_without_keys(cases[i].value);
		consumer_finish(rig.consumer);
		assert_string_equal(buffer_text(&rig.rows), cases[i].rows);
		rig_stop(state);
	}
}

UNIT_TESTS(TEST(snapshots_of_growing_tables_keep_counts_exact), TEST(full_tables_keep_counts_exact),
           TEST(what_does_not_fit_is_reported), TEST(shapes_merge_and_rows_sort),
           TEST(the_ends_of_the_range_aggregate))
