#include "target/journal.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "target/control.h"
#include "target/inject.h"

/* Releases of dscope clean up after each other, so a new layout needs a new mark. */
static const char mark[16] = "dscope journal 1";

bool journal_write_header(const struct space *space, struct journal_header *header)
{
	struct stat area;
	memcpy(header->mark, mark, sizeof mark);
	if (!header->run && fstat(area_fd(space->target->options.area), &area) == 0)
		header->run = area.st_ino;
	return space_write(space, header->address, header, sizeof *header);
}

static bool read_header(const struct space *space, uint64_t address, struct journal_header *header)
{
	return space_read(space, address, header, sizeof *header) &&
	       memcmp(header->mark, mark, sizeof mark) == 0 && header->address == address &&
	       header->size >= PAGE && header->size <= UINT32_MAX &&
	       (uint64_t)header->code_changes + header->semaphore_changes <=
	               header->size / sizeof(struct change);
}

static void label_mapping(struct thread *thread, const struct cpu_state *cpu)
{
	if (cpu_syscall_number(cpu) == SYS_mmap && cpu_syscall_result(cpu) > 0)
		journal_write_header(thread->space,
		                     &(struct journal_header){ .address = cpu_syscall_result(cpu),
		                                               .size = cpu_syscall_arg(cpu, 1) });
}

int64_t journal_map(struct thread *thread, uint64_t address, size_t size)
{
	const int flags =
		MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0);
	const struct injection injection = {
		.number = SYS_mmap,
		.args = { address, size, PROT_READ | PROT_EXEC, flags, -1 },
		.is_tentative = true,
	};
	struct journal_header header;
	int64_t result = inject(thread, &injection, label_mapping);
	if (result < 0 || read_header(thread->space, result, &header))
		return result;
	inject_syscall(thread, SYS_munmap, result, size);
	return -EIO;
}

/* The kernel shows neighbours as one mapping: ours with each other, and with a JIT compiler's,
 * which is why the search starts again wherever this supervisor knows of one. */
static uint64_t next_known_start(const struct space *space, uint64_t after)
{
	uint64_t start = space->region.start > after ? space->region.start : UINT64_MAX;
	vec_for_each(mapped, &space->modules)
		if (mapped->pool && mapped->pool->mapping.start > after &&
		    mapped->pool->mapping.start < start)
			start = mapped->pool->mapping.start;
	return start;
}

void journal_find_all(const struct space *space, const struct mappings *mappings,
                      journal_list *found)
{
	uint64_t next = 0;
	struct journal_header header;
	vec_for_each(mapping, &mappings->list) {
		if (mapping->inode || !mapping->is_executable || mapping->is_writable)
			continue;
		for (uint64_t at = next > mapping->start ? next : mapping->start;
		     at < mapping->end;) {
			if (read_header(space, at, &header)) {
				vec_push(found, header);
				at = next = at + header.size;
			} else {
				at = next_known_start(space, at);
			}
		}
	}
}

enum action {
	EXPECT_BEFORE,
	EXPECT_AFTER,
	APPLY,
	UNDO
};

static bool act_on_bytes(uint8_t *bytes, const struct change *change, enum action action)
{
	bool expects_before = action == EXPECT_BEFORE || action == APPLY;
	if (memcmp(bytes, expects_before ? change->before : change->after, change->size) != 0)
		return false;
	if (action == APPLY || action == UNDO)
		memcpy(bytes, action == APPLY ? change->after : change->before, change->size);
	return true;
}

/* Returns how many of the changes found the bytes that they expect. */
static size_t act_on_run(const struct space *space, const struct change *changes, size_t count,
                         enum action action)
{
	uint8_t bytes[PAGE];
	uint64_t start = UINT64_MAX, end = 0;
	size_t matched = 0;
	for (const struct change *change = changes; change < changes + count; change++) {
		start = change->address < start ? change->address : start;
		end = change->address + change->size > end ? change->address + change->size : end;
	}
	if (end - start > sizeof bytes || !space_read(space, start, bytes, end - start))
		return 0;
	for (size_t i = 0; i < count; i++)
		matched += act_on_bytes(bytes + (changes[i].address - start), &changes[i], action);
	return matched && action >= APPLY && !space_write(space, start, bytes, end - start)
	               ? 0
	               : matched;
}

static bool share_a_page(const struct change *a, const struct change *b)
{
	uint64_t page = align_down(a->address, PAGE);
	return a->address - page + a->size <= PAGE && b->address >= page &&
	       b->address - page + b->size <= PAGE;
}

/* SIGKILL cuts a write short between two pages, so only changes on one page go together. */
static size_t act(const struct space *space, const struct change *changes, size_t count,
                  enum action action)
{
	size_t matched = 0;
	while (count) {
		const struct change *first = action == UNDO ? changes + count - 1 : changes;
		size_t length = 1;
		while (length < count &&
		       share_a_page(first, action == UNDO ? first - length : first + length))
			length++;
		count -= length;
		matched += act_on_run(space, action == UNDO ? changes + count : changes, length,
		                      action);
		if (action != UNDO)
			changes += length;
	}
	return matched;
}

bool journal_code_is(const struct space *space, const struct change *changes, size_t count,
                     bool before)
{
	return act(space, changes, count, before ? EXPECT_BEFORE : EXPECT_AFTER) == count;
}

bool journal_change_code(const struct space *space, const struct change *changes, size_t count)
{
	return act(space, changes, count, APPLY) == count;
}

static void read_changes(const struct space *space, uint64_t address, size_t count,
                         change_list *changes)
{
	struct change *all = xcalloc(count, sizeof *all);
	if (space_read(space, address, all, count * sizeof *all))
		for (size_t i = 0; i < count; i++)
			if (all[i].size <= PATCH_WRITE_MAX && all[i].address < INT64_MAX)
				vec_push(changes, all[i]);
	free(all);
}

void journal_read_code_changes(const struct space *space, const struct journal_header *header,
                               change_list *changes)
{
	read_changes(space, header->changes, header->code_changes, changes);
}

/* Another tracer may have raised it since. */
static void lower_semaphore(const struct space *space, const struct change *change)
{
	uint16_t value;
	if (!space_read(space, change->address, &value, sizeof value) || value == 0 ||
	    memcmp(&value, change->before, sizeof value) == 0)
		return;
	value--;
	space_write(space, change->address, &value, sizeof value);
}

void journal_undo(const struct space *space, struct journal_header *header)
{
	change_list code = { 0 }, semaphores = { 0 };
	journal_read_code_changes(space, header, &code);
	read_changes(space, header->changes + header->code_changes * sizeof(struct change),
	             header->semaphore_changes, &semaphores);
	/* Without its patches the module is gone, and its semaphores' addresses are another's. */
	if (semaphores.count && act(space, code.items, code.count, EXPECT_AFTER))
		vec_for_each(change, &semaphores)
			lower_semaphore(space, change);
	act(space, code.items, code.count, UNDO);
	header->code_changes = header->semaphore_changes = 0;
	if (code.count)
		journal_write_header(space, header);
	vec_deinit(&code);
	vec_deinit(&semaphores);
}
