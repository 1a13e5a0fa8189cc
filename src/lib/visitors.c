#include "lib/visitors.h"

#include <sys/mman.h>
#include <time.h>

#include "base/alloc.h"

int visitors_create(struct visitors **out, struct failure *failure)
{
	struct visitors *visitors = mmap(NULL, sizeof *visitors, PROT_READ | PROT_WRITE,
	                                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (visitors == MAP_FAILED)
		return failure_set_errno(failure, "cannot map a page");
	if (madvise(visitors, sizeof *visitors, MADV_WIPEONFORK) < 0) {
		int result = failure_set_errno(failure, "cannot set MADV_WIPEONFORK");
		visitors_destroy(visitors);
		return result;
	}
	*out = visitors;
	return 0;
}

void visitors_destroy(struct visitors *visitors)
{
	munmap(visitors, sizeof *visitors);
}

void visitors_wait(struct visitors *visitors)
{
	/* Yielding would not let a thread of lower priority run. */
	const struct timespec pause = { .tv_nsec = 20000 };
	for (size_t i = 0; i < ARRAY_LENGTH(visitors->lines); i++)
		while (atomic_load(&visitors->lines[i].count) > 0)
			nanosleep(&pause, NULL);
}
