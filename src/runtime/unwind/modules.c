/* From an address to its frame word and its rule. A target may have written anything into the
 * tables, so a rule is only ever as good as a guess about memory. */
#include "runtime/unwind/internal.h"

/* The supervisor changes the map far more slowly than it is searched. */
#define SEARCHES_MAX 4

struct module_view rt_modules;

static bool search_map(const struct module_map *map, uint64_t address, struct module_row *row)
{
	uint64_t low = 0, high = smaller(map->count, MODULE_ROWS_MAX);
	while (low < high) {
		uint64_t middle = (low + high) / 2;
		if (map->rows[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low)
		*row = map->rows[low - 1];
	return low && address - row->start < row->size;
}

static bool find_module(uint64_t address, struct module_row *row)
{
	for (int i = 0; i < SEARCHES_MAX; i++) {
		uint64_t version = shared_load(rt_modules.version);
		bool is_found = version && search_map((const void *)rt_modules.maps[version & 1],
		                                      address, row);
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (shared_load(rt_modules.version) == version)
			return is_found;
	}
	return false;
}

static struct unwind_rule find_rule(const struct context *context, struct unwind_table table,
                                    uint32_t address)
{
	const struct layout *layout = &context->runtime.layout;
	const uint64_t rules = table.offset + (uint64_t)table.row_count * sizeof(struct unwind_row);
	if (!table.row_count || rules > layout->unwind_tables_size)
		return (struct unwind_rule){ .kind = RULE_FRAME_POINTER };
	const struct unwind_row *row = from_area(context, layout->unwind_tables + table.offset);
	for (uint32_t count = table.row_count; count > 1; count -= count / 2)
		if (row[count / 2].address <= address)
			row += count / 2;
	uint64_t rule = rules + shared_load(row->rule) * sizeof(struct unwind_rule);
	if (rule + sizeof(struct unwind_rule) > layout->unwind_tables_size)
		return (struct unwind_rule){ .kind = RULE_UNKNOWN };
	return *(const struct unwind_rule *)from_area(context, layout->unwind_tables + rule);
}

void describe_address(const struct context *context, uint64_t address, struct known_pc *known)
{
	struct module_row module;
	*known = (struct known_pc){ .address = address,
		                    .word = frame_make(FRAME_ADDRESS, address),
		                    .rule.kind = RULE_FRAME_POINTER };
	if (!find_module(address, &module))
		return;
	known->word = module.first_frame + (address - module.start);
	known->rule = find_rule(context, module.table, address - module.start);
	known->is_hidden = module.is_hidden;
}
