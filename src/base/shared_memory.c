#include "base/shared_memory.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>

enum {
	SHARE = 16
};

void *shared_memory_reserve(size_t *size)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
	getrlimit(RLIMIT_AS, &limit);
	*size = MIN(limit.rlim_cur / SHARE, *size);
	void *memory = mmap(NULL, *size, PROT_READ | PROT_WRITE,
	                    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, *size, MADV_DONTDUMP);
	return memory;
}
