/* Hand-written code, on which the tactic and every count are known. */
#include "unit.h"

#include "child.h"
#include "scratch.h"

static const struct shape {
	const char *name;
	uint64_t calls;
	enum patch_tactic entry, last_exit; /* PATCH_FAILED where any will do */
} shapes[] = {
	{ "padded", 4, PATCH_WINDOW, PATCH_WINDOW },
	{ "nothing", 1, PATCH_WINDOW, PATCH_WINDOW },
	{ "near_padding", 1, PATCH_HOP_PADDING, PATCH_HOP_PADDING },
	{ "near_neighbor", 1, PATCH_HOP_NEIGHBOR, PATCH_HOP_NEIGHBOR },
	{ "tiny_block", 2, PATCH_WINDOW, PATCH_RETARGET },
	{ "calls_at_once", 1, PATCH_MOVED_CALL, PATCH_WINDOW },
	{ "punned", 1, PATCH_PUN, PATCH_PUN },
	{ "punned_twice", 1, PATCH_PUN, PATCH_PUN },
	{ "padded_pun", 1, PATCH_PUN, PATCH_PUN },
	{ .name = "after_padded_pun", .calls = 1 },
	{ "shifts", 3, PATCH_WINDOW, PATCH_HOP_PADDING },
	{ "last", 1, PATCH_PUN, PATCH_PUN },
	{ .name = "untyped", .calls = 1 },
	{ .name = "loops_to_entry", .calls = 1 },
	{ .name = "loops_to_endbr", .calls = 1 },
	{ .name = "recurses", .calls = 4 },
	{ .name = "maybe_tail_call", .calls = 2 },
	{ .name = "dispatch", .calls = 2 },
	{ .name = "counts_down", .calls = 2 },
	{ .name = "runs_on", .calls = 1 },
	{ .name = "run_into", .calls = 1 },
	{ .name = "retries", .calls = 1 },
	{ .name = "joins", .calls = 2 },
	{ .name = "skips_lock", .calls = 1 },
	{ .name = "two_tables", .calls = 1 },
	{ .name = "noted", .calls = 1 },
};

static struct module *start(struct child *child)
{
	shell("test -e shapes || gcc -o shapes $PROGRAMS/shapes.S");
	child_start(child, (const char *[]){ "./shapes", NULL });
	return child_program(child);
}

static void add_shapes(struct module *module)
{
	for (size_t i = 0; i < ARRAY_LENGTH(shapes); i++)
		module_add_function(module, function_named(module->image, shapes[i].name));
	module_add_function(module, function_named(module->image, "strides"));
	module_add_syscalls(module);
}

static void finish(struct child *child)
{
	child_finish(child);
	assert_int_equal(child->status, 0);
}

static void check_shape(struct module *module, const struct shape *shape)
{
	const struct image_function *function = function_named(module->image, shape->name);
	enum patch_tactic entry = PATCH_FAILED, last_exit = PATCH_FAILED;
	vec_for_each(site, &module->sites)
		if (site->function == function)
			*(site->kind == PATCH_ENTRY ? &entry : &last_exit) = site->tactic;
	uint64_t entries = module_total(module, PATCH_ENTRY, function);
	uint64_t exits = module_total(module, PATCH_EXIT, function);
	if (entries != shape->calls || exits != shape->calls ||
	    (shape->entry && (entry != shape->entry || last_exit != shape->last_exit)))
		fail_msg("%s: %lu entries by %s, %lu exits by %s", shape->name, entries,
		         patch_tactic_name(entry), exits, patch_tactic_name(last_exit));
}

static void every_tactic_counts_exactly(void **state)
{
	struct child child;
	struct module *module = start(&child);
	add_shapes(module);
	module_apply(&child, module, SIZE_MAX);
	finish(&child);
	for (size_t i = 0; i < ARRAY_LENGTH(shapes); i++)
		check_shape(module, &shapes[i]);
	assert_int_equal(module_total(module, PATCH_BEFORE, NULL), 4);
	assert_int_equal(module_total(module, PATCH_AFTER_SYSCALL, NULL), 4);
	assert_int_equal(module->shared_places, 1);
	child_deinit(&child);
}

static void every_prefix_of_the_writes_is_correct(void **state)
{
	for (size_t made = 0, count = 1; made < count; made++) {
		struct child child;
		struct module *module = start(&child);
		add_shapes(module);
		count = module_apply(&child, module, made);
		finish(&child);
		child_deinit(&child);
	}
}

static void a_thread_may_stand_anywhere(void **state)
{
	for (int steps = 0; steps < 130; steps++)
		for (int undoing = 0; undoing <= 1; undoing++) {
			struct child child;
			struct module *module = start(&child);
			add_shapes(module);
			module->is_silent = true;
			child_run_to(&child, module->bias + address_of(module->image, "main"));
			if (undoing)
				module_apply(&child, module, SIZE_MAX);
			for (int i = 0; i < steps; i++)
				child_step(&child);
			if (undoing)
				module_undo(&child, module);
			else
				module_apply(&child, module, SIZE_MAX);
			finish(&child);
			child_deinit(&child);
		}
}

static void only_real_syscalls_are_listed(void **state)
{
	struct child child;
	struct module *module = start(&child);
	size_t count;
	const struct patch_syscall *calls = patch_module_syscalls(module->code, &count);
	assert_int_equal(count, 3);
	assert_int_equal(calls[0].number, 110);
	assert_int_equal(calls[1].number, 39);
	assert_int_equal(calls[2].number, PATCH_UNKNOWN_SYSCALL);
	child_deinit(&child);
}

static void note_kind(void *context, const struct patch_place *place, struct buffer *pool)
{
	buffer_put_u8(context, '0' + place->site->kind);
}

static void sites_at_one_address_fire_in_order(void **state)
{
	struct child child;
	struct module *module = start(&child);
	const struct image_function *nothing = function_named(module->image, "nothing");
	struct patch_site sites[] = {
		{ .kind = PATCH_EXIT, .address = nothing->address, .function = nothing },
		{ .kind = PATCH_BEFORE, .address = nothing->address },
		{ .kind = PATCH_ENTRY, .function = nothing },
	};
	struct buffer order = { 0 };
	module->plan = patch_plan_create(module->code, sites, 3, &module->pool, note_kind, &order);
	assert_string_equal(buffer_text(&order), "123");
	struct error err;
	assert_int_equal(patch_plan_link(module->plan, 0, UINT64_C(1) << 32, &err), -1);
	assert_non_null(strstr(err.message, "2 GB"));
	buffer_deinit(&order);
	child_deinit(&child);
}

static void nops_of_each_length_are_sites(void **state)
{
	struct child child;
	struct module *module = start(&child);
	const char *names[] = { "noted", "note5", "note10" };
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		vec_push(&module->sites,
		         { .kind = PATCH_BEFORE, .address = address_of(module->image, names[i]) });
	module_apply(&child, module, SIZE_MAX);
	finish(&child);
	vec_for_each(site, &module->sites)
		assert_int_equal(module_firings(module, site), 1);
	child_deinit(&child);
}

static void doubtful_sites_are_refused(void **state)
{
	struct child child;
	struct module *module = start(&child);
	uint64_t padded = address_of(module->image, "padded");
	const struct image_function *strides = function_named(module->image, "strides");
	struct patch_site sites[] = {
		{ .kind = PATCH_ENTRY, .function = function_named(module->image, "with_table") },
		{ .kind = PATCH_BEFORE, .address = padded + 1 },
		{ .kind = PATCH_BEFORE, .address = 1 },
		{ .kind = PATCH_AFTER_SYSCALL, .address = padded },
		{ .kind = PATCH_EXIT, .address = padded, .function = strides },
		{ .kind = PATCH_BEFORE, .address = strides->address + strides->size - 1 },
		{ .kind = PATCH_ENTRY, .function = function_named(module->image, "untyped_table") },
		{ .kind = PATCH_ENTRY,
		  .function = function_named(module->image, "table_to_entry") },
	};
	const char *reasons[] = {
		"data",       "no instruction", "not in the module", "not a system call",
		"not one of", "no room",        "may be data",       "jump table"
	};
	module->plan = patch_plan_create(module->code, sites, ARRAY_LENGTH(sites), &module->pool,
	                                 NULL, NULL);
	for (size_t i = 0; i < ARRAY_LENGTH(sites); i++) {
		assert_int_equal(sites[i].tactic, PATCH_FAILED);
		assert_non_null(strstr(sites[i].failure, reasons[i]));
	}
	assert_int_equal(module->pool.size, 0);
	child_deinit(&child);
}

static void a_fault_maps_back_to_its_instruction(void **state)
{
	shell("gcc -o crashes $PROGRAMS/shapes.S -Wl,-e,crashes");
	struct child child;
	child_start(&child, (const char *[]){ "./crashes", NULL });
	struct module *module = child_program(&child);
	module_add_function(module, function_named(module->image, "crashes"));
	module_apply(&child, module, SIZE_MAX);
	child_finish(&child);
	uint64_t address = 0;
	assert_true(patch_plan_to_original(module->plan, child.last_fault - module->pool_address,
	                                   &address));
	assert_int_equal(address, address_of(module->image, "crash"));
	child_deinit(&child);
}

UNIT_TESTS(cmocka_unit_test(every_tactic_counts_exactly),
           cmocka_unit_test(every_prefix_of_the_writes_is_correct),
           cmocka_unit_test(a_thread_may_stand_anywhere),
           cmocka_unit_test(only_real_syscalls_are_listed),
           cmocka_unit_test(sites_at_one_address_fire_in_order),
           cmocka_unit_test(nops_of_each_length_are_sites),
           cmocka_unit_test(doubtful_sites_are_refused),
           cmocka_unit_test(a_fault_maps_back_to_its_instruction))
