/* Maps the shared area. Each function runs to its end even if the supervisor dies meanwhile,
 * so no descriptor is ever left open. */
#include <asm/stat.h>
#include <linux/errno.h>
#include <linux/fcntl.h>
#include <linux/mman.h>

#include "runtime/engine/engine.h"
#include "runtime/x86_64/syscall.h"

struct engine_process rt_engine;
_Alignas(16) uint8_t rt_injection_stack[INJECTION_STACK_SIZE];
_Alignas(64) uint8_t rt_idle_lane[IDLE_LANE_BASE + sizeof(struct lane)];

_Static_assert(sizeof(struct context) <= IDLE_LANE_BASE, "the idle lane needs a whole context");

long rt_map_area(const char *path, uint64_t inode, uint64_t size)
{
	long fd = raw_syscall(__NR_openat, AT_FDCWD, (long)path,
	                      O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0, 0, 0);
	if (fd < 0)
		return fd;
	/* In another PID namespace the path may name some other file. */
	struct stat status = { 0 };
	long address =
		raw_syscall(__NR_newfstatat, fd, (long)"", (long)&status, AT_EMPTY_PATH, 0, 0);
	if (address == 0 && status.st_ino != inode)
		address = -ESTALE;
	if (address == 0)
		address = raw_syscall(__NR_mmap, 0, (long)size, PROT_READ | PROT_WRITE,
		                      MAP_SHARED | MAP_NORESERVE, fd, 0);
	raw_syscall(__NR_close, fd, 0, 0, 0, 0, 0);
	/* A core dump would fill every page of the sparse area. */
	if (address > 0)
		raw_syscall(__NR_madvise, address, (long)size, MADV_DONTDUMP, 0, 0, 0);
	return address;
}

/* Needs no descriptor, which a target that has since dropped its rights could not open: mremap
 * with an old size of 0 maps the same file anew, from the same offset on. */
long rt_map_further(uint64_t mapped, uint64_t skip, uint64_t size)
{
	long address = raw_syscall(__NR_mremap, (long)mapped, 0, (long)(skip + size),
	                           MREMAP_MAYMOVE, 0, 0);
	if (address < 0)
		return address;
	raw_syscall(__NR_munmap, address, (long)skip, 0, 0, 0, 0);
	return address + (long)skip;
}
