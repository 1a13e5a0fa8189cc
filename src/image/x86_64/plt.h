/* The entries of procedure linkage tables, as GNU ld, gold, lld and mold write them. */
#pragma once

#include "base/cursor.h"

struct plt_entry {
	uint64_t address;
	uint64_t slot;  /* of the GOT, which it jumps through; 0 if it only calls the loader */
	uint32_t index; /* and then of the relocation that it passes */
};

static inline bool plt_skip(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);
	return code->left >= size && !memcmp(code->next, bytes, size) && cursor_take(code, size);
}

/* `table` is the section that begins at `start` and holds `address`. */
static inline bool plt_decode(struct cursor table, uint64_t start, uint64_t address,
                              struct plt_entry *entry)
{
	static const char jump[] = "\xff\x25", jump_and_nop[] = "\x66\x90";
	bool is_compact = table.left >= 8 && !memcmp(table.next, jump, 2) &&
	                  !memcmp(table.next + 6, jump_and_nop, 2);
	uint64_t end = start + table.left;
	*entry = (struct plt_entry){ address - (address - start) % (is_compact ? 8 : 16), 0, 0 };
	cursor_take(&table, entry->address - start);
	plt_skip(&table, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (plt_skip(&table, "\x68")) {       /* push $index */
		entry->index = cursor_uint(&table, 4);
		return !table.failed;
	}
	if (plt_skip(&table, "\x41\xbb")) /* mov $index, %r11d */
		cursor_take(&table, 4);
	plt_skip(&table, "\xf2"); /* bnd */
	if (!plt_skip(&table, jump))
		return false;
	int32_t distance = (int32_t)cursor_uint(&table, 4);
	entry->slot = end - table.left + distance;
	return !table.failed;
}
