#include "target/allowance.h"

#include <inttypes.h>
#include <linux/capability.h>
#include <string.h>

enum {
	KIB = 1024,
	/* dscope takes one part in this many of the room that the process would have without it. */
	SHARE = 4
};

#define UNLIMITED UINT64_MAX

/* From /proc, since prlimit() is refused for a process that has changed its user. */
static uint64_t soft_limit(const struct thread *thread, const char *name)
{
	struct buffer text = { 0 };
	procfs_read(thread->tid, "limits", &text);
	char *row = strstr(buffer_text(&text), name), *end = NULL;
	uint64_t limit = row ? strtoull(row + strlen(name), &end, 10) : 0;
	bool is_number = row && end != row + strlen(name);
	buffer_deinit(&text);
	return is_number ? limit : UNLIMITED;
}

static uint64_t address_space_limit(const struct thread *thread)
{
	return soft_limit(thread, "Max address space");
}

static uint64_t status_size(const struct thread *thread, const char *field)
{
	uint64_t size = 0;
	procfs_status(thread->tid, field, 10, &size);
	return size * KIB;
}

static uint64_t mapped_by_us(const struct space *space)
{
	const struct area *area = space->target->options.area;
	uint64_t size = space->region.end - space->region.start;
	if (space->guest.area)
		size += area_fixed_size(area);
	vec_for_each(chunk, &space->chunks)
		size += (chunk->end_lane - chunk->first_lane) * area_lane_size(area);
	vec_for_each(mapped, &space->modules)
		if (mapped->pool)
			size += mapped->pool->mapping.end - mapped->pool->mapping.start;
	return size;
}

bool allowance_is_limited(const struct thread *thread)
{
	return address_space_limit(thread) != UNLIMITED;
}

int allowance_check(const struct thread *thread, uint64_t size, struct error *err)
{
	uint64_t limit = address_space_limit(thread);
	if (limit == UNLIMITED)
		return 0;
	uint64_t ours = mapped_by_us(thread->space), all = status_size(thread, "VmSize");
	uint64_t room = (limit > all ? limit - all : 0) + ours;
	if (ours + size <= room / SHARE)
		return 0;
	return error_set(err,
	                 "its limit on address space leaves it %" PRIu64 " KiB, and dscope would "
	                 "take %" PRIu64
	                 " KiB, which is more than a quarter; raise its `ulimit -v`, "
	                 "or lower -x bufsize, -x aggsize and -x dynvarsize",
	                 room / KIB, (ours + size) / KIB);
}

uint64_t allowance_locked_size(const struct thread *thread)
{
	return status_size(thread, "VmLck");
}

int allowance_check_locking(const struct thread *thread, struct error *err)
{
	uint64_t limit = soft_limit(thread, "Max locked memory"), capabilities = 0;
	procfs_status(thread->tid, "CapEff", 16, &capabilities);
	if (limit == UNLIMITED || capabilities & 1 << CAP_IPC_LOCK)
		return 0;
	return error_set(
		err,
		"it locks all its memory with mlockall(), and dscope's would count against "
		"its limit of %" PRIu64 " KiB; run it under `ulimit -l unlimited`",
		limit / KIB);
}
