/* The pages that are known to be readable. A page's slot is its number, with the next PAGE_BITS
 * folded in. Its mark there is its number, plus one, plus the generation. */
#pragma once

#define PAGE_BITS 12
#define PAGE_BYTES (1 << PAGE_BITS)
#define ADDRESS_BITS 47
#define KNOWN_PAGES 4096
/* rt_memory_forget adds it to the generation, which makes every mark stale. */
#define GENERATION_STEP (1L << (ADDRESS_BITS - PAGE_BITS + 1))

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stdint.h>

extern __attribute__((visibility("hidden"))) uint64_t memory_generation, known_pages[KNOWN_PAGES];

/* target_read, for all that its short path leaves. */
struct context;
__attribute__((visibility("hidden"))) bool read_by_pages(struct context *context, void *to,
                                                         uint64_t address, uint64_t size);
#endif
