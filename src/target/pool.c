#include "target/pool.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>

#include "target/control.h"
#include "target/frames.h"
#include "target/guest.h"
#include "target/inject.h"
#include "target/journal.h"

enum {
	CODE_OFFSET = 64
};

#define JUMP_REACH 0x7f000000ULL
#define LOWEST_ADDRESS 0x10000ULL

_Static_assert(sizeof(struct journal_header) <= CODE_OFFSET, "the header comes first");

struct pool *pool_create(void)
{
	struct pool *pool = xcalloc(1, sizeof *pool);
	pool->users = 1;
	return pool;
}

void pool_release(struct pool *pool)
{
	if (!pool || --pool->users)
		return;
	if (pool->arming.plan)
		patch_plan_destroy(pool->arming.plan);
	buffer_deinit(&pool->arming.pool);
	vec_deinit(&pool->arming.semaphores);
	free(pool);
}

/* The nearest gap below the module, or else the farthest one above it, where the heap and the
 * stack keep their room to grow. */
static uint64_t choose_address(const struct mappings *mappings, struct range module, size_t size)
{
	uint64_t below = 0, above = 0, gap_start = LOWEST_ADDRESS;
	uint64_t ceiling = align_down(module.start + JUMP_REACH, PAGE);
	vec_for_each(mapping, &mappings->list) {
		uint64_t gap_end = mapping->start < ceiling ? mapping->start : ceiling;
		if (gap_end >= gap_start + size) {
			if (strcmp(mapping->path, "[stack]") == 0 && gap_start >= module.end)
				above = above ? above : gap_start;
			else if (gap_start >= module.end)
				above = gap_end - size;
			else if (gap_end <= module.start &&
			         module.end - (gap_end - size) < JUMP_REACH)
				below = gap_end - size;
		}
		if (gap_start < mapping->end)
			gap_start = mapping->end;
	}
	return below ? below : above;
}

static void read_again(struct mappings *mappings, const struct thread *thread)
{
	mappings_deinit(mappings);
	mappings_init(mappings, thread->tid);
}

static void note_mapping(struct mappings *mappings, struct range range)
{
	const struct mapping added = { .start = range.start, .end = range.end, .path = "" };
	vec_push(&mappings->list, added);
	struct mapping *place = mappings->list.items + mappings->list.count - 1;
	for (; place > mappings->list.items && place[-1].start > added.start; place--)
		place[0] = place[-1];
	*place = added;
}

/* Returns the address, 0 if there is no gap, or a negative error number. */
static int64_t map_nearby(struct thread *thread, const struct module *module,
                          const struct mappings *mappings, size_t size)
{
	struct image_range extent = image_extent(module->file->image);
	struct range range = { align_down(extent.start + module->bias, PAGE),
		               extent.end + module->bias };
	uint64_t wanted = choose_address(mappings, range, size);
	return wanted ? journal_map(thread, wanted, size) : 0;
}

static int map_pool(struct space *space, const struct mapped_module *mapped,
                    struct mappings *mappings, size_t size, struct error *err)
{
	struct thread *thread = space_held_thread(space);
	int64_t address = map_nearby(thread, &mapped->module, mappings, size);
	if (address == 0 || address == -EEXIST) {
		read_again(mappings, thread);
		address = map_nearby(thread, &mapped->module, mappings, size);
	}
	if (!address)
		return error_set(err, "there is no free address space within 2 GB of it");
	if (address < 0)
		return error_set_errno(err, (int)-address, "cannot map its trampolines");
	mapped->pool->mapping = (struct range){ address, address + size };
	note_mapping(mappings, mapped->pool->mapping);
	mapped->pool->code = address + CODE_OFFSET;
	mapped->pool->steps = address + size - guest_step_buffers_size(space->target);
	return 0;
}

static void list_changes(const struct mapped_module *mapped, size_t limit, change_list *changes)
{
	const struct patch_plan *plan = mapped->pool->arming.plan;
	size_t count, offset;
	const struct patch_write *writes = patch_plan_writes(plan, &count);
	for (size_t i = 0; i < count && i < limit; i++) {
		struct change change = { .address = writes[i].address, .size = writes[i].size };
		memcpy(change.before, writes[i].original, sizeof change.before);
		memcpy(change.after, writes[i].bytes, sizeof change.after);
		for (uint16_t at = 0; at < change.size && !change.hop_to; at++) {
			change.hop_at = at;
			if (patch_plan_hop_to_pool(plan, change.address + at - mapped->module.bias,
			                           &offset))
				change.hop_to = (uint32_t)(CODE_OFFSET + offset);
		}
		vec_push(changes, change);
	}
}

static struct journal_header header_of(const struct pool *pool)
{
	size_t count;
	patch_plan_writes(pool->arming.plan, &count);
	return (struct journal_header){
		.address = pool->mapping.start,
		.size = pool->mapping.end - pool->mapping.start,
		.changes = pool->code + pool->arming.pool.size,
		.code_changes = (uint32_t)count,
	};
}

static bool move_to_pool(void *context, uint64_t *pc)
{
	const struct mapped_module *mapped = context;
	size_t offset;
	if (!patch_plan_to_pool(mapped->pool->arming.plan, *pc - mapped->module.bias, &offset))
		return false;
	*pc = mapped->pool->code + offset;
	return true;
}

static int write_plan(struct space *space, const struct mapped_module *mapped,
                      const change_list *changes, struct error *err)
{
	const struct pool *pool = mapped->pool;
	struct journal_header header = header_of(pool);
	if (!journal_code_is(space, changes->items, changes->count, true))
		return error_set(err, "its code in memory differs from its file; a debugger or "
		                      "another tracer may have changed it");
	if (!space_write(space, pool->code, pool->arming.pool.bytes, pool->arming.pool.size) ||
	    !space_write(space, header.changes, changes->items,
	                 changes->count * sizeof(struct change)) ||
	    !journal_write_header(space, &header))
		return error_set_errno(err, errno, "cannot write its trampolines");
	frames_move_into_pool(space, move_to_pool, (void *)mapped);
	if (!journal_change_code(space, changes->items, changes->count))
		return error_set_errno(err, errno, "cannot write to its code");
	return 0;
}

int pool_apply(struct space *space, const struct mapped_module *mapped, struct mappings *mappings,
               struct error *err)
{
	struct pool *pool = mapped->pool;
	struct arming *arming = &pool->arming;
	size_t change_count;
	patch_plan_writes(arming->plan, &change_count);
	size_t used = CODE_OFFSET + arming->pool.size +
	              (change_count + arming->semaphores.count) * sizeof(struct change);
	size_t size = align_up(used, PAGE) + guest_step_buffers_size(space->target);
	if (guest_update_code(space, err) < 0 || map_pool(space, mapped, mappings, size, err) < 0)
		return -1;
	if (patch_plan_link(arming->plan, mapped->module.bias, pool->code, err) < 0)
		return -1;
	change_list changes = { 0 };
	list_changes(mapped, SIZE_MAX, &changes);
	int result = write_plan(space, mapped, &changes, err);
	vec_deinit(&changes);
	return result;
}

static bool lists_semaphores(const struct mappings *mappings, const struct mapped_module *mapped)
{
	vec_for_each(semaphore, &mapped->pool->arming.semaphores) {
		const struct mapping *data =
			mappings_find(mappings, *semaphore + mapped->module.bias);
		if (!data || !data->is_writable)
			return false;
	}
	return true;
}

/* The mappings may be older than the module, as they are than an adapter's guest. */
bool pool_has_semaphores_mapped(const struct space *space, const struct mapped_module *mapped,
                                struct mappings *mappings)
{
	if (lists_semaphores(mappings, mapped))
		return true;
	read_again(mappings, space_held_thread(space));
	return lists_semaphores(mappings, mapped);
}

void pool_raise_semaphores(const struct space *space, const struct mapped_module *mapped)
{
	struct journal_header header = header_of(mapped->pool);
	change_list changes = { 0 };
	vec_for_each(semaphore, &mapped->pool->arming.semaphores) {
		struct change change = { .address = *semaphore + mapped->module.bias,
			                 .size = sizeof(uint16_t) };
		uint16_t value;
		if (!space_read(space, change.address, &value, sizeof value))
			continue;
		memcpy(change.before, &value, sizeof value);
		value++;
		memcpy(change.after, &value, sizeof value);
		vec_push(&changes, change);
	}
	header.semaphore_changes = (uint32_t)changes.count;
	if (space_write(space, header.changes + header.code_changes * sizeof(struct change),
	                changes.items, changes.count * sizeof(struct change)) &&
	    journal_write_header(space, &header))
		vec_for_each(change, &changes)
			space_write(space, change->address, change->after, change->size);
	vec_deinit(&changes);
}

bool pool_is_in_place(const struct space *space, const struct mapped_module *mapped)
{
	change_list first = { 0 };
	list_changes(mapped, 1, &first);
	bool is_in_place = journal_code_is(space, first.items, first.count, false);
	vec_deinit(&first);
	return is_in_place;
}

void pool_unmap(struct space *space, const struct pool *pool)
{
	inject_syscall(space_held_thread(space), SYS_munmap, pool->mapping.start,
	               pool->mapping.end - pool->mapping.start);
}

const struct mapped_module *pool_owner(const struct space *space, uint64_t pc)
{
	vec_for_each(mapped, &space->modules)
		if (mapped->pool && range_holds(mapped->pool->mapping, pc))
			return mapped;
	return NULL;
}

bool pool_skip_hop(const struct space *space, uint64_t *pc)
{
	size_t offset;
	/* An instruction of the program may start where a hop was. */
	if (space->is_unpatched)
		return false;
	vec_for_each(mapped, &space->modules) {
		if (mapped->pool && patch_plan_hop_to_pool(mapped->pool->arming.plan,
		                                           *pc - mapped->module.bias, &offset)) {
			*pc = mapped->pool->code + offset;
			return true;
		}
	}
	return false;
}

bool pool_to_original(const struct space *space, uint64_t *pc)
{
	const struct mapped_module *mapped = pool_owner(space, *pc);
	uint64_t address;
	if (!mapped ||
	    !patch_plan_to_original(mapped->pool->arming.plan, *pc - mapped->pool->code, &address))
		return false;
	*pc = address + mapped->module.bias;
	return true;
}
