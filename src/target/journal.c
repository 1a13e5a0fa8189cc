#include "target/journal.h"

#include <string.h>

#include "target/control.h"

/* Releases of dscope clean up after each other, so a new layout needs a new mark. */
static const char mark[16] = "dscope journal 1";

bool journal_write_header(const struct space *space, struct journal_header *header)
{
	memcpy(header->mark, mark, sizeof mark);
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

void journal_find_all(const struct space *space, const struct mappings *mappings,
                      journal_list *found)
{
	uint64_t next = 0;
	struct journal_header header;
	vec_for_each(mapping, &mappings->list) {
		if (mapping->inode || !mapping->is_executable || mapping->is_writable)
			continue;
		/* The kernel shows neighbours as one mapping. */
		if (next < mapping->start)
			next = mapping->start;
		for (; next < mapping->end && read_header(space, next, &header);
		     next += header.size)
			vec_push(found, header);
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

/* Returns how many of the changes, which ascend, found the bytes that they expect. */
static size_t act_on_run(const struct space *space, const struct change *changes, size_t count,
                         enum action action)
{
	uint64_t start = changes[0].address;
	size_t size = changes[count - 1].address + changes[count - 1].size - start, matched = 0;
	uint8_t *bytes = xcalloc(size + PATCH_WRITE_MAX, 1);
	if (space_read(space, start, bytes, size))
		for (size_t i = 0; i < count; i++)
			matched += act_on_bytes(bytes + (changes[i].address - start), &changes[i],
			                        action);
	if (matched && action >= APPLY && !space_write(space, start, bytes, size))
		matched = 0;
	free(bytes);
	return matched;
}

static int compare_changes(const void *a, const void *b)
{
	uint64_t left = ((const struct change *)a)->address;
	uint64_t right = ((const struct change *)b)->address;
	return (left > right) - (left < right);
}

static size_t act(const struct space *space, const struct change *changes, size_t count,
                  enum action action)
{
	struct change *sorted = xmemdup(changes, count * sizeof *changes);
	size_t matched = 0;
	qsort(sorted, count, sizeof *sorted, compare_changes);
	for (size_t first = 0, end = 1; first < count; first = end++) {
		while (end < count && sorted[end].address - sorted[end - 1].address < PAGE)
			end++;
		matched += act_on_run(space, sorted + first, end - first, action);
	}
	free(sorted);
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
			if (all[i].size <= PATCH_WRITE_MAX)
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
