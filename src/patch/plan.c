/* Holds a rewriter's draft, and links it for the addresses of one process. */
#include <inttypes.h>
#include <string.h>

#include "image/sorted.h"
#include "patch/module.h"

struct patch_plan {
	struct draft draft;
	struct patch_write *writes;
};

static int by_stage_then_address(const void *left, const void *right)
{
	const struct draft_write *a = left, *b = right;
	return a->stage == b->stage ? by_leading_address(a, b) : (int)a->stage - (int)b->stage;
}

struct patch_plan *patch_plan_create(struct patch_module *module, struct patch_site *sites,
                                     size_t site_count, struct buffer *pool,
                                     patch_stub_writer *write_stub, void *context)
{
	struct patch_plan *plan = xcalloc(1, sizeof *plan);
	struct draft *draft = &plan->draft;
	*draft = (struct draft){ .pool = pool, .write_stub = write_stub, .context = context };
	rewrite_sites(patch_module_code(module), sites, site_count, draft);
	vec_sort(&draft->writes, by_stage_then_address);
	vec_sort(&draft->hop_to_pool, by_leading_address);
	plan->writes = xcalloc(draft->writes.count + 1, sizeof *plan->writes);
	return plan;
}

void patch_plan_destroy(struct patch_plan *plan)
{
	if (!plan)
		return;
	vec_deinit(&plan->draft.fixups);
	vec_deinit(&plan->draft.writes);
	vec_deinit(&plan->draft.to_pool);
	vec_deinit(&plan->draft.hop_to_pool);
	vec_deinit(&plan->draft.to_original);
	free(plan->writes);
	free(plan);
}

const char *patch_tactic_name(enum patch_tactic tactic)
{
	static const char *const names[PATCH_TACTIC_COUNT] = {
		[PATCH_FAILED] = "not patched",
		[PATCH_WINDOW] = "window",
		[PATCH_HOP_PADDING] = "short jump to padding",
		[PATCH_HOP_NEIGHBOR] = "short jump to a moved neighbor",
		[PATCH_RETARGET] = "retargeted branches",
		[PATCH_MOVED_CALL] = "moved call",
		[PATCH_PUN] = "pun",
	};
	return names[tactic];
}

static bool store_distance(uint8_t *field, uint64_t from, uint64_t to)
{
	int32_t distance = (int32_t)(to - from);
	memcpy(field, &distance, sizeof distance);
	return from + distance == to;
}

int patch_plan_link(struct patch_plan *plan, uint64_t load_bias, uint64_t pool_address,
                    struct error *err)
{
	struct draft *draft = &plan->draft;
	bool reaches = true;
	vec_for_each(fixup, &draft->fixups) {
		uint8_t *field = draft->pool->bytes + fixup->offset;
		uint64_t address = fixup->address + load_bias;
		if (fixup->relative_to)
			reaches &=
				store_distance(field, pool_address + fixup->relative_to, address);
		else
			memcpy(field, &address, sizeof address);
	}
	for (size_t i = 0; i < draft->writes.count; i++) {
		const struct draft_write *drafted = &draft->writes.items[i];
		struct patch_write *write = &plan->writes[i];
		*write = drafted->write;
		write->address += load_bias;
		if (drafted->leads_to_pool)
			reaches &= store_distance(write->bytes + write->size - sizeof(int32_t),
			                          write->address + write->size,
			                          pool_address + drafted->pool_offset);
	}
	if (!reaches)
		return error_set(
			err, "the trampolines at %#" PRIx64 " are more than 2 GB from their module",
			pool_address);
	return 0;
}

const struct patch_write *patch_plan_writes(const struct patch_plan *plan, size_t *count)
{
	*count = plan->draft.writes.count;
	return plan->writes;
}

static bool look_up(const address_map *map, uint64_t from, uint64_t *to)
{
	size_t below = vec_count_up_to(map, from);
	if (below == 0 || map->items[below - 1].from != from)
		return false;
	*to = map->items[below - 1].to;
	return true;
}

bool patch_plan_to_pool(const struct patch_plan *plan, uint64_t address, size_t *pool_offset)
{
	return look_up(&plan->draft.to_pool, address, pool_offset);
}

const struct address_pair *patch_plan_moved(const struct patch_plan *plan, size_t *count)
{
	*count = plan->draft.to_pool.count;
	return plan->draft.to_pool.items;
}

bool patch_plan_hop_to_pool(const struct patch_plan *plan, uint64_t address, size_t *pool_offset)
{
	return look_up(&plan->draft.hop_to_pool, address, pool_offset);
}

bool patch_plan_to_original(const struct patch_plan *plan, size_t pool_offset, uint64_t *address)
{
	return look_up(&plan->draft.to_original, pool_offset, address);
}
