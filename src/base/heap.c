#include "base/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"

enum {
	HUGE_PAGE = 2 << 20,
	MORE_THAN_IS_FREE = 1 << 20,
	RESERVE = 64 << 20,
	OWN_MAPPING_FROM = 8 << 20
};

/* Never touched: it fills the heap up to the first huge page. */
static void *volatile filler;

void heap_prefer_huge_pages(void)
{
	struct rlimit limit;
	mallopt(M_ARENA_MAX, 1);
	if (getrlimit(RLIMIT_AS, &limit) < 0 || limit.rlim_cur != RLIM_INFINITY)
		return;
	mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_FROM);
	mallopt(M_TOP_PAD, RESERVE);
	/* That grows the heap, and puts a small page just behind the block. */
	filler = malloc(MORE_THAN_IS_FREE);
	uintptr_t start =
		align_up((uintptr_t)filler + MORE_THAN_IS_FREE + getpagesize(), HUGE_PAGE);
	uintptr_t end = (uintptr_t)sbrk(0);
	/* Another allocator than libc's may be in use. */
	if (filler && start < end && end - start < 2 * (size_t)RESERVE &&
	    madvise((void *)start, end - start, MADV_HUGEPAGE) == 0)
		filler = xrealloc(filler, start - (uintptr_t)filler, 1);
}

/* All its pages, since realloc must copy a block whose mapping is in two parts. */
void heap_prefer_huge_pages_for(void *block)
{
	size_t size = malloc_usable_size(block);
	if (size < 2 * (size_t)HUGE_PAGE)
		return;
	size_t before = (uintptr_t)block % sysconf(_SC_PAGESIZE);
	madvise((char *)block - before, before + size, MADV_HUGEPAGE);
}
