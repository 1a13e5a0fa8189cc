/* A plan before any address is known: what a CPU's rewriter hands to the linker in plan.c. */
#pragma once

#include "base/vec.h"
#include "patch/patch.h"

/* A field of the pool that refers to the module. */
struct pool_fixup {
	size_t offset;
	size_t relative_to; /* the offset from which a 4-byte field counts; 0 for an 8-byte address
	                     */
	uint64_t address;
};

struct draft_write {
	struct patch_write write; /* at the file's own address */
	/* Writes depend only on those of lower stages. */
	unsigned stage;
	/* If so, its last 4 bytes count from its end to `pool_offset`. */
	bool leads_to_pool;
	size_t pool_offset;
};

/* Ascending by `from`. A rewriter may leave the hops unsorted. */
typedef VEC(struct address_pair) address_map;

struct draft {
	struct buffer *pool;
	patch_stub_writer *write_stub;
	void *context;
	VEC(struct pool_fixup) fixups;
	VEC(struct draft_write) writes;
	address_map to_pool, hop_to_pool, to_original;
};
