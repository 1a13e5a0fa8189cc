/* Finds the one slot that a thread's executable and libraries share. Not for programs to include.
 *
 * An executable exports no symbol to a library that it opens later, so a library looks for the
 * executable's note instead. This takes no lock, and the executable is never unloaded. */
#ifndef DSCOPE_DETAIL_TAG_SLOT_H
#define DSCOPE_DETAIL_TAG_SLOT_H

#include <stddef.h>

#include "x86_64/tag_storage.h"

#if defined(__PIC__) && !defined(__PIE__)

/* <elf.h> would clash with the ELF definitions that many runtimes have of their own. */
struct dscope_detail_segment {
	uint32_t type, flags;
	uint64_t offset, address, physical_address, file_size, memory_size, alignment;
};

enum {
	DSCOPE_DETAIL_AT_PHDR = 3,
	DSCOPE_DETAIL_AT_PHNUM = 5,
	DSCOPE_DETAIL_PT_NOTE = 4,
	DSCOPE_DETAIL_PT_PHDR = 6
};

extern uintptr_t dscope_detail_auxiliary(unsigned long type) __asm__("getauxval")
	__attribute__((visibility("default")));

/* Copies an address into a pointer, without the cast that C or C++ would warn of. */
#define DSCOPE_DETAIL_POINT(pointer, address) memcpy(&(pointer), &(address), sizeof(uintptr_t))

struct dscope_detail_tag_note {
	uint32_t name_size, size, type;
	char name[8];
	uint32_t version, libc;
	int32_t locator, load; /* each counts from its own address */
};

/* The address of the function that a tag note in the segment names, or 0. */
static inline uintptr_t dscope_detail_tag_search(const struct dscope_detail_segment *segment,
                                                 uintptr_t bias)
{
	const uintptr_t padding = 3; /* mold mixes notes of both alignments in one segment */
	uintptr_t at = bias + segment->address;
	const uintptr_t end = at + segment->file_size;
	while (at + sizeof(struct dscope_detail_tag_note) <= end) {
		const struct dscope_detail_tag_note *note;
		DSCOPE_DETAIL_POINT(note, at);
		if (note->type == 2 && note->name_size == 7 && note->version == 1 &&
		    memcmp(note->name, "dscope", 7) == 0) {
			const intptr_t distance = note->locator;
			uintptr_t step;
			memcpy(&step, &distance, sizeof step);
			return at + offsetof(struct dscope_detail_tag_note, locator) + step;
		}
		at += offsetof(struct dscope_detail_tag_note, name);
		at = (at + note->name_size + padding) & ~padding;
		at = (at + note->size + padding) & ~padding;
	}
	return 0;
}

static inline dscope_detail_tag_locator *dscope_detail_tag_choose(void)
{
	const uintptr_t table = dscope_detail_auxiliary(DSCOPE_DETAIL_AT_PHDR);
	const uintptr_t count = dscope_detail_auxiliary(DSCOPE_DETAIL_AT_PHNUM);
	const struct dscope_detail_segment *segments;
	dscope_detail_tag_locator *locator = dscope_detail_tag_shared;
	uintptr_t i, bias, found = 0;
	DSCOPE_DETAIL_POINT(segments, table);
	for (i = 0; i < count && segments[i].type != DSCOPE_DETAIL_PT_PHDR; i++)
		continue;
	if (i == count) /* a static executable */
		return locator;
	bias = table - segments[i].address;
	for (i = 0; i < count && !found; i++)
		if (segments[i].type == DSCOPE_DETAIL_PT_NOTE)
			found = dscope_detail_tag_search(&segments[i], bias);
	if (found)
		DSCOPE_DETAIL_POINT(locator, found);
	return locator;
}

#ifdef __clang__
__attribute__((no_sanitize("cfi-icall", "function"))) /* the callee is written in assembly */
#endif
static inline struct dscope_detail_tag_place
dscope_detail_tag_locate(void)
{
	static dscope_detail_tag_locator *chosen;
	dscope_detail_tag_locator *locator = __atomic_load_n(&chosen, __ATOMIC_RELAXED);
	dscope_detail_tag_define();
	if (!locator) {
		locator = dscope_detail_tag_choose();
		__atomic_store_n(&chosen, locator, __ATOMIC_RELAXED);
	}
	return locator();
}

#else

static inline struct dscope_detail_tag_place dscope_detail_tag_locate(void)
{
	dscope_detail_tag_define();
	return dscope_detail_tag_own();
}

#endif
#endif
