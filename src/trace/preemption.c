#include "trace/preemption.h"

#include "abi/moved_code.h"
#include "runtime/blob.h"
#include "x86_64/encode/encode.h"
#include "x86_64/engine/routine.h"

const struct patch_exit *preemption_exits(const struct module *module, size_t *count)
{
	const struct image_function *function = image_go(module->file->image)->preemption;
	const struct patch_exit *exits = NULL;
	struct error ignored;
	if (!function ||
	    patch_module_exits(module->file->code, function, &exits, count, &ignored) < 0)
		*count = 0;
	return exits;
}

void preemption_write_stub(struct preemption_hook *hook, const struct guest_addresses *guest,
                           struct buffer *pool)
{
	vec_push(&hook->table_references,
	         return_stub_write(pool, guest->code_region + RUNTIME_OFFSET(rt_resume_preempted)));
}

static void write_table(const struct module *module, struct arming *arming)
{
	struct buffer *pool = &arming->pool;
	size_t count, start = pool->size;
	const struct address_pair *pairs = patch_plan_moved(arming->plan, &count);
	uint64_t lowest = count ? pairs[0].from : 0;
	const struct moved_code header = { .base = lowest + module->bias, .count = count };
	buffer_append(pool, &header, sizeof header);
	for (size_t i = 0; i < count; i++) {
		const struct moved_instruction moved = { (uint32_t)(pairs[i].from - lowest),
			                                 (uint32_t)(start - pairs[i].to) };
		buffer_append(pool, &moved, sizeof moved);
	}
}

void preemption_finish(struct preemption_hook *hook, const struct module *module,
                       struct arming *arming)
{
	struct buffer *pool = &arming->pool;
	if (hook->table_references.count && arming->plan) {
		buffer_fill(pool, 0, -pool->size % _Alignof(struct moved_code));
		vec_for_each(reference, &hook->table_references)
			encode_aim_here(pool, *reference);
		write_table(module, arming);
	}
	vec_deinit(&hook->table_references);
}
