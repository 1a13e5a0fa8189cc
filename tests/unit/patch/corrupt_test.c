/* Whatever a file holds, reading and planning it end in a result or an error. The sanitizers watch.
 */
#include "unit.h"

#include "child.h"
#include "scratch.h"

static uint32_t next_random(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005u + 1442695040888963407u;
	return *seed >> 33;
}

static int by_address(const void *left, const void *right)
{
	const struct patch_write *a = left, *b = right;
	return (a->address > b->address) - (a->address < b->address);
}

static void expect_no_overlap(const struct patch_plan *plan)
{
	size_t count;
	const struct patch_write *writes = patch_plan_writes(plan, &count);
	if (count == 0)
		return;
	struct patch_write *sorted = xmemdup(writes, count * sizeof *writes);
	qsort(sorted, count, sizeof *sorted, by_address);
	for (size_t i = 1; i < count; i++)
		assert_true(sorted[i - 1].address + sorted[i - 1].size <= sorted[i].address);
	free(sorted);
}

/* Returns whether the damage was noticed. */
static bool plan_all(const struct buffer *file)
{
	struct module module = { .is_silent = true };
	struct error err;
	if (image_create_from_bytes(file->bytes, file->size, "damaged", &module.image, &err) < 0)
		return true;
	image_soname(module.image);
	image_interpreter(module.image);
	module.code = patch_module_create(module.image);
	module_add_everything(&module);
	size_t count, found;
	const struct image_function *functions = image_functions(module.image, &count);
	for (size_t i = 0; i < count; i++)
		if (functions[i].is_ifunc)
			patch_module_implementations(module.code, &functions[i], &found);
	module_plan(&module);
	patch_plan_link(module.plan, 0, 1 << 28, &err);
	expect_no_overlap(module.plan);
	bool is_noticed = image_check(module.image, &err) < 0;
	module_deinit(&module);
	return is_noticed;
}

static void damage_repeatedly(const char *path)
{
	struct buffer file = { 0 };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	assert_int_equal(buffer_read_all(&file, fd), 0);
	close(fd);
	assert_false(plan_all(&file));
	uint64_t seed = 1;
	size_t noticed = 0, rounds = 1000;
	for (size_t round = 0; round < rounds; round++) {
		struct buffer copy = { 0 };
		buffer_append(&copy, file.bytes, file.size);
		for (size_t i = 0; i <= round % 40; i++)
			copy.bytes[next_random(&seed) % copy.size] = next_random(&seed);
		noticed += plan_all(&copy);
		buffer_deinit(&copy);
	}
	assert_in_range(noticed, 1, rounds - 1);
	buffer_deinit(&file);
}

static void damaged_files_never_crash_the_planner(void **state)
{
	shell("g++ -O2 -w -pthread -Wl,-z,noseparate-code -o compiled $PROGRAMS/compiled.cc && "
	      "gcc -no-pie -Wl,-z,noseparate-code -o shapes $PROGRAMS/shapes.S");
	damage_repeatedly("compiled");
	damage_repeatedly("shapes");
}

UNIT_TESTS(cmocka_unit_test(damaged_files_never_crash_the_planner))
