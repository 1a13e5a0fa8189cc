#include "target/stacks.h"

#include <string.h>
#include <sys/param.h>

#include "abi/shared.h"
#include "abi/stack.h"
#include "image/sorted.h"
#include "names/depot.h"
#include "runtime/blob.h"
#include "target/birth.h"
#include "target/control.h"
#include "target/errand.h"
#include "target/pool.h"
#include "x86_64/unwind/table.h"

#define MAP_SIZE(rows) (sizeof(struct module_map) + (rows) * sizeof(struct module_row))

static bool needs(const struct target *target, enum program_need need)
{
	return area_program(target->options.area)->needs & need;
}

size_t stacks_maps_size(const struct target *target)
{
	return needs(target, NEED_MODULE_MAP) ? align_up(2 * MAP_SIZE(MODULE_ROWS_MAX), PAGE) : 0;
}

/* A file that was closed for lack of use comes back with the same table. */
static bool find_equal_table(const struct target *target, const struct buffer *table,
                             const uint8_t *tables, struct unwind_table *place)
{
	vec_for_each(stored, &target->stacks.tables) {
		if (stored->row_count == place->row_count &&
		    table->size <= target->stacks.tables_size - stored->offset &&
		    memcmp(tables + stored->offset, table->bytes, table->size) == 0) {
			*place = *stored;
			return true;
		}
	}
	return false;
}

static void store_table(struct target *target, struct module_file *file)
{
	const struct layout *layout = area_layout(target->options.area);
	uint8_t *tables = (uint8_t *)area_header(target->options.area) + layout->unwind_tables;
	struct stack_support *stacks = &target->stacks;
	struct buffer table = { 0 };
	file->table = (struct unwind_table){ stacks->tables_size,
		                             unwind_table_write(file->image, &table) };
	bool is_new = !find_equal_table(target, &table, tables, &file->table);
	if (is_new && table.size > layout->unwind_tables_size - stacks->tables_size) {
		file->table.row_count = 0;
	} else if (is_new) {
		memcpy(tables + stacks->tables_size, table.bytes, table.size);
		stacks->tables_size += table.size;
		vec_push(&stacks->tables, file->table);
	}
	buffer_deinit(&table);
}

void stacks_prepare_file(struct target *target, const struct module *module)
{
	struct module_file *file = module->file;
	if (!needs(target, NEED_MODULE_MAP) || file->number ||
	    target->stacks.file_count == FRAME_FILES_MAX - 1)
		return;
	file->number = ++target->stacks.file_count;
	if (!module->host)
		depot_put_file(target->options.depot, file->number, file->image, module->name);
	if (needs(target, NEED_UNWINDING))
		store_table(target, file);
}

static void report_once(struct target *target, bool *has_told, const struct module *module,
                        const char *reason)
{
	if (!*has_told)
		target_notice(target, "stacks may end in %s and in later modules: %s", module->name,
		              reason);
	*has_told = true;
}

static void add_row(struct target *target, struct module_map *map, const struct module *module)
{
	const struct module_file *file = module->file;
	const struct image_range extent = image_extent(file->image);
	if (!file->number || map->count == MODULE_ROWS_MAX) {
		report_once(target, &target->stacks.told_of_modules, module,
		            "too many have been loaded; trace fewer processes, or for less time");
		return;
	}
	if (needs(target, NEED_UNWINDING) && !file->table.row_count)
		report_once(target, &target->stacks.told_of_tables, module,
		            "there is no room for their unwind tables; trace fewer programs at "
		            "once, or raise `ulimit -v`");
	map->rows[map->count++] = (struct module_row){
		.start = extent.start + module->bias,
		.first_frame = frame_in_file(file->number, extent.start),
		.size = MIN(extent.end - extent.start, UINT32_MAX),
		.is_hidden = module->host != NULL,
		.table = file->table,
	};
}

static struct module_map *make_map(struct space *space)
{
	struct module_map *map = xcalloc(1, MAP_SIZE(space->modules.count));
	vec_for_each(mapped, &space->modules)
		add_row(space->target, map, &mapped->module);
	qsort(map->rows, map->count, sizeof *map->rows, by_leading_address);
	return map;
}

/* The version goes last, and by itself. */
static void publish(struct space *space)
{
	const uint64_t address = space->guest.code_region + RUNTIME_OFFSET(rt_modules);
	const uint64_t maps = space->region.end - stacks_maps_size(space->target);
	const struct module_view view = {
		.version = ++space->target->stacks.map_count << 1 | !(space->map_version & 1),
		.maps = { maps, maps + MAP_SIZE(MODULE_ROWS_MAX) },
		.image = space->image_number,
	};
	space->map_version = view.version;
	if (space_write(space, view.maps[view.version & 1], space->map,
	                MAP_SIZE(space->map->count)) &&
	    space_write(space, address + offsetof(struct module_view, maps), view.maps,
	                sizeof view - offsetof(struct module_view, maps)))
		space_write(space, address, &view.version, sizeof view.version);
}

static void number_image(struct space *space, const struct space *parent)
{
	const struct thread *thread = space_live_thread(space);
	if (space->image_number || !thread)
		return;
	space->image_number = ++space->target->stacks.image_count;
	errand_await(space->target);
	birth_announce(space->target->options.depot,
	               &(struct birth){ space->image_number, parent ? parent->image_number : 0,
	                                thread->tid, parent || space->has_execed });
}

void stacks_update(struct space *space)
{
	if (!needs(space->target, NEED_MODULE_MAP) || !space->guest.area)
		return;
	struct module_map *map = make_map(space), *old = space->map;
	space->map = map;
	number_image(space, NULL);
	if (!old || old->count != map->count || memcmp(old, map, MAP_SIZE(map->count)) != 0)
		publish(space);
	free(old);
}

/* The child's copy may be older than what is known of its parent. */
void stacks_inherit(struct space *space, const struct space *parent)
{
	if (!parent->map || space->wants_release)
		return;
	space->map = xmemdup(parent->map, MAP_SIZE(parent->map->count));
	number_image(space, parent);
	publish(space);
}

static bool find_registers(const struct thread *thread, struct site_registers *registers)
{
	const struct area *area = thread->space->target->options.area;
	struct cpu_state cpu;
	if (thread->lane != NO_LANE &&
	    shared_load(area_lane(area, thread->lane)->firing) == FIRING_PARKED) {
		*registers = area_context(area, thread->lane)->registers;
		return true;
	}
	if (!thread_get_cpu(thread, &cpu))
		return false;
	uint64_t pc = cpu_pc(&cpu);
	pool_skip_hop(thread->space, &pc);
	if (range_holds(thread->space->region, pc) ||
	    (pool_owner(thread->space, pc) && !pool_to_original(thread->space, &pc)))
		return false;
	cpu_set_pc(&cpu, pc);
	cpu_list_registers(&cpu, registers);
	return true;
}

bool stacks_describe(const struct thread *thread, struct thread_stack *stack)
{
	const struct space *space = thread->space;
	if (!needs(space->target, NEED_MODULE_MAP))
		return false;
	*stack = (struct thread_stack){
		.modules = { space->map_version,
		             { (uint64_t)space->map, (uint64_t)space->map },
		             space->image_number },
	};
	/* Straight after an exec there is no frame yet. */
	if (space->map && needs(space->target, NEED_UNWINDING) &&
	    !find_registers(thread, &stack->registers))
		stack->registers.values[UREG_PC] = PC_OUT_OF_REACH;
	return true;
}
