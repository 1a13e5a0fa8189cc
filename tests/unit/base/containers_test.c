#include "unit.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"

#include <errno.h>

static void map_keeps_the_rest_after_removals(void **state)
{
	enum {
		COUNT = 5000
	};
	static int values[COUNT];
	struct map map = { 0 };
	for (int key = 0; key < COUNT; key++)
		map_put(&map, &key, sizeof key, &values[key]);
	for (int key = 0; key < COUNT; key += 3)
		map_remove(&map, &key, sizeof key);
	for (int key = 0; key < COUNT; key++)
		assert_ptr_equal(map_get(&map, &key, sizeof key), key % 3 ? &values[key] : NULL);
	size_t walked = 0;
	map_for_each(entry, &map)
		walked++;
	assert_int_equal(walked, 3333);
	map_deinit(&map);
}

static void vec_grows_and_keeps_its_order(void **state)
{
	VEC(int) numbers = { 0 };
	for (int i = 0; i < 100; i++)
		vec_push(&numbers, i);
	int expected = 0;
	vec_for_each(number, &numbers)
		assert_int_equal(*number, expected++);
	assert_int_equal(expected, 100);
	vec_deinit(&numbers);
}

static void cursor_stays_failed_after_a_short_read(void **state)
{
	struct cursor cursor = cursor_over("ab\0\x01\x02z", 6);
	assert_string_equal(cursor_string(&cursor), "ab");
	assert_int_equal(cursor_uint(&cursor, 2), 0x0201);
	assert_null(cursor_string(&cursor));
	assert_int_equal(cursor_uint(&cursor, 1), 0);
	assert_true(cursor.failed);
}

static void text_survives_growth(void **state)
{
	struct arena arena = { 0 };
	struct buffer buffer = { 0 };
	const char *first = arena_printf(&arena, "%d-%s", 7, "x");
	buffer_printf(&buffer, "%s%100000d", first, 1);
	assert_int_equal(strlen(arena_strdup(&arena, buffer_text(&buffer))), 100003);
	assert_string_equal(first, "7-x");
	buffer_deinit(&buffer);
	arena_deinit(&arena);
}

static void errors_gain_context(void **state)
{
	struct error err;
	assert_int_equal(error_set_errno(&err, ENOENT, "open %s", "x"), -1);
	assert_int_equal(error_wrap(&err, "step %d: ", 2), -1);
	assert_string_equal(err.message, "step 2: open x: No such file or directory");
}

UNIT_TESTS(cmocka_unit_test(map_keeps_the_rest_after_removals),
           cmocka_unit_test(vec_grows_and_keeps_its_order),
           cmocka_unit_test(cursor_stays_failed_after_a_short_read),
           cmocka_unit_test(text_survives_growth), cmocka_unit_test(errors_gain_context))
