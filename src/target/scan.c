#include "target/scan.h"

#include <elf.h>
#include <link.h>

#include "base/clock.h"
#include "image/sorted.h"
#include "target/adapted.h"
#include "target/control.h"
#include "target/errand.h"
#include "target/events.h"
#include "target/files.h"
#include "target/guard.h"
#include "target/interpreters.h"
#include "target/lanes.h"
#include "target/pool.h"
#include "target/stacks.h"
#include "target/tags.h"

/* Events may wait this long for a plan. A thread for it would cost a good part of that. */
#define BRIEF_PLANNING_NS (NS_PER_MS / 2)

/* Planning is slow, so it comes first, while the process runs. */
struct scan {
	struct space *space;
	VEC(struct mapped_module) found;
	VEC(struct pool *) orphans; /* of modules that are gone */
	struct mappings mappings;   /* as of the last survey, with the pools that have come since */
	bool follows_addition;      /* so no file can have been unmapped and mapped again */
	/* All that planning needs, since the space changes meanwhile. */
	size_t planned;
	struct target *target;
	const struct target_hooks *hooks;
	pid_t owner;
	struct guest_addresses guest;
};

static bool module_holds(const struct module *module, uint64_t address)
{
	return image_range_holds(image_extent(module->file->image), address - module->bias);
}

static void drop_unmapped(struct scan *scan)
{
	struct space *space = scan->space;
	for (size_t i = space->modules.count; i-- > 0;) {
		struct mapped_module *mapped = &space->modules.items[i];
		bool is_mapped = files_module_is_mapped(&scan->mappings, &mapped->module);
		if (is_mapped && (!mapped->pool || scan->follows_addition))
			continue;
		/* A program may move its code to anonymous huge pages, with our jumps in it. */
		if (mapped->pool && pool_is_in_place(space, mapped))
			continue;
		if (mapped->pool && !is_mapped)
			vec_push(&scan->orphans, mapped->pool);
		else
			pool_release(mapped->pool);
		vec_swap_remove(&space->modules, i);
	}
}

typedef VEC(struct image_range) extent_list;

/* Sorted, since a program that makes probes as it runs may have thousands of modules. */
static extent_list sorted_extents(const struct space *space)
{
	extent_list extents = { 0 };
	vec_for_each(mapped, &space->modules) {
		struct image_range extent = image_extent(mapped->module.file->image);
		vec_push(&extents,
		         { extent.start + mapped->module.bias, extent.end + mapped->module.bias });
	}
	vec_sort(&extents, by_leading_address);
	return extents;
}

static bool is_known(const struct scan *scan, const extent_list *older, uint64_t address)
{
	size_t below = vec_count_up_to(older, address);
	if (older->items && below && image_range_holds(older->items[below - 1], address))
		return true;
	vec_for_each(mapped, &scan->found)
		if (module_holds(&mapped->module, address))
			return true;
	return false;
}

static void find_roles(struct module *module, uint64_t loader, uint64_t entry)
{
	struct image *image = module->file->image;
	struct image_symbol hook;
	bool was_executed = module_holds(module, entry);
	if (loader) {
		module->is_loader = module->bias == loader;
		module->is_main = was_executed;
		return;
	}
	/* The program is static, or the loader was run with the program as its argument. */
	module->is_loader = was_executed && !image_is_program(image) &&
	                    image_find_symbol(image, "_dl_debug_state", &hook);
	module->is_main = was_executed ? !module->is_loader : image_is_program(image);
}

/* A vfork child runs its parent's code. */
static pid_t owner_of(const struct space *space)
{
	vec_for_each(thread, &space->threads)
		if ((*thread)->state < THREAD_EXITING && !(*thread)->process->is_descendant)
			return (*thread)->process->pid;
	return space_live_thread(space)->process->pid;
}

static void find_new(struct scan *scan, const struct thread *thread,
                     const struct mappings *mappings)
{
	extent_list older = sorted_extents(scan->space);
	uint64_t loader = 0, entry = 0;
	vec_for_each(mapping, &mappings->list) {
		struct mapped_module mapped = { 0 };
		if (!mapping->is_executable || is_known(scan, &older, mapping->end - PAGE) ||
		    !files_find_module(thread, mappings, mapping, &mapped.module) ||
		    is_known(scan, &older,
		             image_extent(mapped.module.file->image).start + mapped.module.bias))
			continue;
		if (!entry) {
			loader = procfs_auxv(thread->tid, AT_BASE);
			entry = procfs_auxv(thread->tid, AT_ENTRY);
		}
		find_roles(&mapped.module, loader, entry);
		vec_push(&scan->found, mapped);
	}
	vec_deinit(&older);
}

static void report_adapter(const struct scan *scan, const struct module *host,
                           const struct error *err)
{
	if (space_live_thread(scan->space) && !thread_is_dying(space_live_thread(scan->space)))
		target_notice(scan->space->target,
		              "the %s probes that dscope supplies do not fire in process %d: %s",
		              host->adaptation.supply.provider, scan->owner, err->message);
}

static int map_guest(struct space *space, struct adaptation *adaptation, struct error *err)
{
	int result = space_hold(space) ? adapted_map(space_held_thread(space), adaptation, err)
	                               : error_set(err, "it has no thread that can be stopped");
	space_release(space);
	return result;
}

/* A guest is mapped before its host is planned, whose hooks lead there. */
static void adapt_found(struct scan *scan)
{
	struct space *space = scan->space;
	struct error err;
	for (size_t i = scan->planned, end = scan->found.count; i < end; i++) {
		struct module *host = &scan->found.items[i].module;
		struct adaptation *adaptation = &host->adaptation;
		adaptation->is_fresh = space->has_execed || space->modules.count;
		if (!scan->hooks->adapt(scan->hooks->context, scan->owner, host))
			continue;
		const struct adapter_guest *file = adaptation->supply.guest;
		if (file)
			adaptation->guest = files_find_embedded(space->target, file->start,
			                                        file->end - file->start, &err);
		/* A process that is only being looked at has no threads here. */
		if (file && (!adaptation->guest ||
		             (space->guest.area && map_guest(space, adaptation, &err) < 0))) {
			report_adapter(scan, host, &err);
			*adaptation = (struct adaptation){ 0 };
			continue;
		}
		scan->found.items[i].owes_switch = true;
		const struct mapped_module guest = { .module = adapted_guest_module(host) };
		if (adaptation->guest)
			vec_push(&scan->found, guest);
	}
}

static void plan_found(void *context)
{
	struct scan *scan = context;
	for (; scan->planned < scan->found.count; scan->planned++) {
		struct mapped_module *mapped = &scan->found.items[scan->planned];
		int64_t start = clock_monotonic_ns();
		mapped->pool = pool_create();
		scan->hooks->plan(scan->hooks->context, scan->owner, &mapped->module, &scan->guest,
		                  &mapped->pool->arming);
		if (!mapped->pool->arming.plan) {
			pool_release(mapped->pool);
			mapped->pool = NULL;
		}
		stacks_prepare_file(scan->target, &mapped->module);
		mapped->module.file->planning_time = clock_monotonic_ns() - start;
	}
}

static bool is_quickly_planned(const struct scan *scan)
{
	int64_t time = 0;
	vec_for_each(mapped, &scan->found)
		time += mapped->module.file->planning_time ?: BRIEF_PLANNING_NS;
	return time < BRIEF_PLANNING_NS;
}

/* Whether the only thread that could have an event is held, or waits for this very scan. */
static bool all_stand_still(const struct thread *thread)
{
	const struct engine_thread *engine = lane_engine(thread);
	return thread->space->target->threads.count == 1 &&
	       (thread->state == THREAD_HELD ||
	        (engine && __atomic_load_n(&engine->request, __ATOMIC_ACQUIRE) != REQUEST_NONE));
}

/* Brings the scan up to date with the mappings. What is new has yet to be planned. */
static void survey(struct scan *scan, const struct thread *thread)
{
	mappings_deinit(&scan->mappings);
	mappings_init(&scan->mappings, thread->tid);
	for (size_t i = scan->found.count; i-- > 0;) {
		if (!files_module_is_mapped(&scan->mappings, &scan->found.items[i].module)) {
			pool_release(scan->found.items[i].pool);
			vec_swap_remove(&scan->found, i);
		}
	}
	scan->planned = scan->found.count;
	if (scan->mappings.list.count) {
		drop_unmapped(scan);
		find_new(scan, thread, &scan->mappings);
	}
}

static bool needs_hold(const struct scan *scan, bool is_settled)
{
	vec_for_each(mapped, &scan->found)
		if (mapped->pool || mapped->owes_switch)
			return true;
	vec_for_each(mapped, &scan->space->modules)
		if ((mapped->owes_semaphores || mapped->owes_switch) && is_settled)
			return true;
	return scan->orphans.count;
}

static void note_blocked_calls(const struct space *space, const struct module *module)
{
	struct cpu_state cpu;
	vec_for_each(thread, &space->threads)
		if ((*thread)->state == THREAD_HELD && thread_get_cpu(*thread, &cpu) &&
		    cpu_will_restart(&cpu) && module_holds(module, cpu_pc(&cpu)))
			lane_note_open_syscall(*thread, cpu_pc(&cpu), (*thread)->blocked_call);
}

static void apply_plan(struct scan *scan, struct mapped_module *mapped)
{
	struct space *space = scan->space;
	struct error err;
	if (pool_apply(space, mapped, &scan->mappings, &err) == 0) {
		mapped->owes_semaphores = mapped->pool->arming.semaphores.count;
		note_blocked_calls(space, &mapped->module);
		return;
	}
	if (!thread_is_dying(space_held_thread(space)))
		target_notice(space->target, "probes in %s do not fire in process %d: %s",
		              mapped->module.name, owner_of(space), err.message);
	pool_release(mapped->pool);
	mapped->pool = NULL;
}

static void switch_on(const struct scan *scan, struct mapped_module *mapped)
{
	const struct module *host = &mapped->module;
	struct error err;
	mapped->owes_switch = false;
	if ((host->adaptation.guest && adapted_link(scan->space, host, &err) < 0) ||
	    scan->hooks->switch_on(scan->hooks->context, scan->owner, host, scan->space, &err) < 0)
		report_adapter(scan, host, &err);
}

static void apply(struct scan *scan, bool is_settled)
{
	struct space *space = scan->space;
	vec_for_each(pool, &scan->orphans)
		pool_unmap(space, *pool);
	vec_for_each(mapped, &scan->found) {
		if (mapped->pool)
			apply_plan(scan, mapped);
		vec_push(&space->modules, *mapped);
	}
	scan->found.count = 0;
	tags_update(space);
	stacks_update(space);
	interpreters_update(space);
	vec_for_each(mapped, &space->modules) {
		if (mapped->owes_switch && space_held_thread(space) &&
		    (!mapped->module.adaptation.is_fresh ||
		     (is_settled && scan_loader_is_done(space))))
			switch_on(scan, mapped);
		if (mapped->owes_semaphores && space_held_thread(space) &&
		    pool_has_semaphores_mapped(space, mapped, &scan->mappings)) {
			pool_raise_semaphores(space, mapped);
			mapped->owes_semaphores = false;
		}
	}
}

static void run_scan(struct space *space, bool is_settled, bool follows_addition)
{
	const struct thread *thread = space_live_thread(space);
	if (!thread)
		return;
	struct scan scan = { .space = space,
		             .follows_addition = follows_addition,
		             .target = space->target,
		             .hooks = &space->target->options.hooks,
		             .owner = owner_of(space),
		             .guest = space->guest };
	files_close_unused(space->target);
	survey(&scan, thread);

	/* A child that is forked before the threads have stopped needs a scan of its own. */
	space->wants_scan = true;
	adapt_found(&scan);
	if (is_quickly_planned(&scan) || all_stand_still(thread))
		plan_found(&scan);
	else
		errand_run(space->target, plan_found, &scan);
	/* Until the loader has its hook, libraries come and go unannounced. */
	bool may_be_stale = !space->holds && !space->modules.count;
	bool holds = may_be_stale || needs_hold(&scan, is_settled);
	if ((!holds || space_hold(space)) && (!may_be_stale || guard_catch_up(space))) {
		if (may_be_stale) {
			survey(&scan, space_held_thread(space));
			adapt_found(&scan);
			plan_found(&scan);
		}
		apply(&scan, is_settled);
	}
	if (holds)
		space_release(space);
	space->wants_scan = false;

	vec_for_each(mapped, &scan.found)
		pool_release(mapped->pool);
	vec_for_each(pool, &scan.orphans)
		pool_release(*pool);
	vec_deinit(&scan.found);
	vec_deinit(&scan.orphans);
	mappings_deinit(&scan.mappings);
}

void scan_modules(struct space *space, bool is_settled)
{
	run_scan(space, is_settled, false);
}

bool scan_finds_match(struct target *target, pid_t pid)
{
	const struct target_hooks *hooks = &target->options.hooks;
	pid_t tid = procfs_live_thread(pid);
	struct scan scan = { .space = space_create(target, tid), .hooks = hooks, .owner = pid };
	struct mappings mappings;
	bool matches = false;
	target->has_gone_threads = true;
	files_close_unused(target);
	mappings_init(&mappings, tid);
	find_new(&scan, &(struct thread){ .tid = tid, .space = scan.space }, &mappings);
	mappings_deinit(&mappings);
	adapt_found(&scan);
	vec_for_each(mapped, &scan.found)
		matches |= hooks->matches(hooks->context, pid, &mapped->module);
	vec_deinit(&scan.found);
	target_sweep(target);
	return matches;
}

/* glibc exports the debugger's record, and musl a pointer to it, which is no good until the loader
 * has relocated itself. The record reads as zeros till then. */
static bool read_debug_record(const struct space *space, const struct module *loader,
                              struct r_debug *record)
{
	struct image_symbol symbol;
	uint64_t address = 0;
	if (image_find_symbol(loader->file->image, "_r_debug", &symbol))
		address = symbol.address + loader->bias;
	else if (image_find_symbol(loader->file->image, "_dl_debug_addr", &symbol))
		space_read(space, symbol.address + loader->bias, &address, sizeof address);
	else
		return false;
	if (!module_holds(loader, address) || !space_read(space, address, record, sizeof *record))
		*record = (struct r_debug){ 0 };
	return true;
}

static bool find_debug_record(const struct space *space, struct r_debug *record)
{
	vec_for_each(mapped, &space->modules)
		if (mapped->module.is_loader && mapped->pool &&
		    read_debug_record(space, &mapped->module, record))
			return true;
	return false;
}

bool scan_loader_is_done(const struct space *space)
{
	struct r_debug record;
	return !find_debug_record(space, &record) ||
	       (record.r_map && record.r_state == RT_CONSISTENT);
}

/* The loader also announces that it is about to change something, and no new code runs before it
 * has announced the end of that. A record is believed only once it has been seen to change. */
void scan_at_loader_event(struct space *space)
{
	struct r_debug record;
	enum loader_phase before = space->loader_phase;
	space->loader_phase = LOADER_UNKNOWN;
	bool has_record = find_debug_record(space, &record) && record.r_map;
	if (has_record && record.r_state == RT_CONSISTENT) {
		space->loader_phase = LOADER_IDLE;
		run_scan(space, true, before == LOADER_ADDING);
	} else if (!has_record || before != LOADER_IDLE) {
		scan_modules(space, true);
	} else if (record.r_state == RT_ADD) {
		space->loader_phase = LOADER_ADDING;
	}
}
