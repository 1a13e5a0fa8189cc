/* Maps the shared area. Each function runs to its end even if the supervisor dies meanwhile,
 * so no descriptor is ever left open. */

#include <linux/errno.h>
#include <linux/fcntl.h>
#include <linux/mman.h>
#include <linux/uio.h>

#include "runtime/engine/engine.h"
#include "runtime/x86_64/syscall.h"

struct engine_process rt_engine;
_Alignas(16) uint8_t rt_injection_stack[INJECTION_STACK_SIZE];
_Alignas(64) uint8_t rt_idle_lane[IDLE_LANE_BASE + sizeof(struct lane)];

_Static_assert(sizeof(struct context) <= IDLE_LANE_BASE, "the idle lane needs a whole context");

static long map_and_close(long fd, uint64_t size)
{
	long address = raw_syscall(__NR_mmap, 0, (long)size, PROT_READ | PROT_WRITE,
	                           MAP_SHARED | MAP_NORESERVE, fd, 0);
	raw_syscall(__NR_close, fd, 0, 0, 0, 0, 0);
	/* A core dump would fill every page of the sparse area. */
	if (address > 0)
		raw_syscall(__NR_madvise, address, (long)size, MADV_DONTDUMP, 0, 0, 0);
	return address;
}

long rt_open_area(const char *path, uint64_t size)
{
	long fd = raw_syscall(__NR_openat, AT_FDCWD, (long)path, O_RDWR | O_CLOEXEC, 0, 0, 0);
	return fd < 0 ? fd : map_and_close(fd, size);
}

/* The kernel's struct msghdr, which its headers do not export. */
struct message_header {
	void *name;
	uint64_t name_length;
	struct iovec *parts;
	uint64_t part_count;
	struct descriptor_message *control;
	uint64_t control_length, flags;
};

long rt_receive_area(uint64_t size)
{
	enum {
		UNIX = 1,
		STREAM = 1,
		DONT_WAIT = 0x40,
		CLOSE_ON_EXEC = 0x40000000
	};
	int ends[2] = { -1, -1 };
	char byte;
	struct iovec part = { &byte, 1 };
	struct descriptor_message control = DESCRIPTOR_MESSAGE(-EMFILE);
	struct message_header header = { 0, 0, &part, 1, &control, sizeof control, 0 };
	long result = raw_syscall(__NR_socketpair, UNIX, STREAM | O_CLOEXEC, 0, (long)ends, 0, 0);
	if (result < 0)
		return result;
	result = raw_syscall(__NR_recvmsg, ends[0], (long)&header, DONT_WAIT | CLOSE_ON_EXEC, 0, 0,
	                     ends[1]);
	raw_syscall(__NR_close, ends[0], 0, 0, 0, 0, 0);
	raw_syscall(__NR_close, ends[1], 0, 0, 0, 0, 0);
	if (result < 0)
		return result;
	return control.fd < 0 ? control.fd : map_and_close(control.fd, size);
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
