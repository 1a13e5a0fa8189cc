#include "lib/visitors.h"

#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

#define LINES_SIZE (VISITOR_LINES * sizeof(struct visitor_line))

static bool call_membarrier(int command)
{
	return syscall(SYS_membarrier, command, 0, 0) == 0;
}

int visitors_init(struct visitors *visitors, struct failure *failure)
{
	visitors->lines =
		mmap(NULL, LINES_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (visitors->lines == MAP_FAILED)
		return failure_set_errno(failure, "cannot map a page");
	if (madvise(visitors->lines, LINES_SIZE, MADV_WIPEONFORK) < 0) {
		int result = failure_set_errno(failure, "cannot set MADV_WIPEONFORK");
		visitors_deinit(visitors);
		return result;
	}
	visitors->has_barrier = call_membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
	return 0;
}

void visitors_deinit(const struct visitors *visitors)
{
	munmap(visitors->lines, LINES_SIZE);
}

static void pause_for(long nanoseconds)
{
	struct timespec left = { .tv_nsec = nanoseconds };
	while (nanosleep(&left, &left) < 0 && errno == EINTR)
		continue;
}

void visitors_wait(const struct visitors *visitors)
{
	/* A filter may have come since. No CPU keeps a store to itself past a timer's tick. */
	if (visitors->has_barrier && !call_membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED))
		pause_for(20 * NS_PER_MS);
	/* Yielding would not let a thread of lower priority run. */
	for (size_t i = 0; i < VISITOR_LINES; i++)
		while (visitors->lines[i].owners_visits > 0 || visitors->lines[i].other_visits > 0)
			pause_for(NS_PER_MS / 50);
}
