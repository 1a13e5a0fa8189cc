#include "target/guest.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/blob.h"
#include "target/allowance.h"
#include "target/control.h"
#include "target/filter.h"
#include "target/inject.h"
#include "target/journal.h"
#include "target/lanes.h"
#include "target/stacks.h"
#include "x86_64/engine/step.h"

enum {
	INJECTION_CODE_OFFSET = 256,
	PATH_OFFSET = 1024,
	ANY_THREAD_PIDFD = O_EXCL /* PIDFD_THREAD, which older headers lack */
};

uint64_t guest_injection_code(const struct space *space)
{
	return space->region.start + INJECTION_CODE_OFFSET;
}

uint64_t guest_step_buffers(const struct space *space)
{
	return space->guest.code_region + area_code_size(space->target->options.area);
}

size_t guest_step_buffers_size(const struct target *target)
{
	return align_up((size_t)area_lane_limit(target->options.area) * STEP_BUFFER_SIZE, PAGE);
}

int guest_update_code(struct space *space, struct error *err)
{
	const struct buffer *code = space->target->options.code;
	size_t room = area_code_size(space->target->options.area);
	if (code->size > room)
		return error_set(err, "the script's code exceeds %zu KiB", room >> 10);
	if (code->size > space->code_written &&
	    !space_write(space, space->guest.code_region + space->code_written,
	                 code->bytes + space->code_written, code->size - space->code_written))
		return error_set_errno(err, errno, "cannot write to its memory");
	space->code_written = code->size;
	return 0;
}

/* No page is ever both writable and executable, which some systems forbid. */
static int map_region(struct thread *thread, struct error *err)
{
	struct space *space = thread->space;
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
	const struct area *area = space->target->options.area;
	size_t size = PAGE + area_code_size(area) + guest_step_buffers_size(space->target) +
	              stacks_maps_size(space->target);
	if (allowance_check(thread, size + area_fixed_size(area) + area_lane_size(area), err) < 0)
		return -1;
	uint64_t locked = allowance_locked_size(thread);
	int64_t address = journal_map(thread, 0, size);
	if (address > 0)
		space->region = (struct range){ address, address + size };
	/* Only its effect shows that a process has called mlockall(MCL_FUTURE). */
	if ((address == -EAGAIN || allowance_locked_size(thread) > locked) &&
	    allowance_check_locking(thread, err) < 0)
		return -1;
	if (address < 0)
		return error_set_errno(err, (int)-address, "cannot map the runtime");
	space->guest.code_region = address + PAGE;
	space->code_written = RUNTIME_OFFSET(rt_text_start);

	address = inject_syscall(thread, SYS_mmap, space->guest.code_region,
	                         RUNTIME_OFFSET(rt_text_start), PROT_READ | PROT_WRITE,
	                         flags | MAP_FIXED, -1);
	if (address < 0)
		return error_set_errno(err, (int)-address, "cannot map the runtime's variables");
	return guest_update_code(space, err);
}

static int64_t open_area_by_path(struct thread *thread, int fd, size_t size)
{
	/* In another mount or PID namespace the path names nothing, or some other file. */
	char *seen_from_here = xasprintf("/proc/%d/root/proc/%d/fd/%d", thread->tid, getpid(), fd);
	const char *path = strstr(seen_from_here, "/root/") + strlen("/root");
	uint64_t path_address = thread->space->region.start + PATH_OFFSET;
	struct stat own, seen;
	bool is_there = fstat(fd, &own) == 0 && stat(seen_from_here, &seen) == 0 &&
	                own.st_dev == seen.st_dev && own.st_ino == seen.st_ino &&
	                space_write(thread->space, path_address, path, strlen(path) + 1);
	free(seen_from_here);
	return is_there ? inject_call(thread, RUNTIME_OFFSET(rt_open_area), path_address, size, 0)
	                : -ENOENT;
}

static int send_descriptor(int socket, int fd)
{
	struct descriptor_message control = DESCRIPTOR_MESSAGE(fd);
	struct iovec byte = { "", 1 };
	const struct msghdr message = { .msg_iov = &byte,
		                        .msg_iovlen = 1,
		                        .msg_control = &control,
		                        .msg_controllen = sizeof control };
	return (int)sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* rt_receive_area names the far end of its socket pair in an argument that recvmsg ignores. */
static void hand_area_over(struct thread *thread, const struct cpu_state *cpu)
{
	if (cpu_syscall_number(cpu) != SYS_recvmsg || cpu_syscall_result(cpu) != -ENOSYS)
		return;
	/* A leader that has exited has no descriptors; since Linux 6.9 any thread can be named. */
	int process = (int)syscall(SYS_pidfd_open, thread->tid, ANY_THREAD_PIDFD);
	if (process < 0)
		process = (int)syscall(SYS_pidfd_open, thread->process->pid, 0);
	int socket = (int)syscall(SYS_pidfd_getfd, process, (int)cpu_syscall_arg(cpu, 5), 0);
	if (socket >= 0) {
		send_descriptor(socket, area_fd(thread->space->target->options.area));
		close(socket);
	}
	if (process >= 0)
		close(process);
}

static int map_area(struct thread *thread, struct error *err)
{
	struct space *space = thread->space;
	const struct area *area = space->target->options.area;
	uint32_t lanes = lane_chunk_end(thread, 0);
	size_t size = area_lane_offset(area, lanes);
	int64_t address = open_area_by_path(thread, area_fd(area), size);
	if (address == -ENOENT || address == -EACCES || address == -EPERM || address == -ENOSYS) {
		if (filter_permits(thread, CALLS_TO_RECEIVE, err) < 0)
			return -1;
		address = inject_watched_call(thread, RUNTIME_OFFSET(rt_receive_area), size,
		                              hand_area_over);
	}
	if (address == -EMFILE)
		return error_set(err, "it is at its limit of open files, and tracing needs up to "
		                      "three for a moment; raise the limit with prlimit --nofile");
	if (address == -EAGAIN)
		return error_set(err, "it cannot see our /proc, and pidfd_getfd, which needs Linux "
		                      "5.6, failed; run dscope in its container, as its user");
	if (address < 0)
		return error_set_errno(err, (int)-address, "cannot map the shared area");
	space->guest.area = address;
	vec_push(&space->chunks, (struct lane_chunk){ 0, lanes, address + area_fixed_size(area) });
	return 0;
}

static bool write_variables(const struct space *space)
{
	const uint64_t code = space->guest.code_region, busy = FIRING_STARTED;
	struct engine_process engine = { space->guest.area, code, { { 0 } } };
	for (int i = 0; i < SYSCALL_ACTIONS; i++)
		engine.syscalls[i] = space->target->options.syscalls[i];
	return space_write(space, code + RUNTIME_OFFSET(rt_engine), &engine, sizeof engine) &&
	       space_write(space, lane_idle_base(space) + GS_LANE(firing), &busy, sizeof busy);
}

int guest_install(struct thread *thread, struct error *err)
{
	struct cpu_state cpu;
	if (thread_get_cpu(thread, &cpu) && !cpu_is_64_bit(&cpu))
		return error_set(err, "it runs 32-bit code; dscope traces 64-bit builds only");
	vec_for_each(each, &thread->space->threads)
		if ((*each)->state == THREAD_HELD && thread_get_cpu(*each, &cpu) &&
		    cpu_lane_base(&cpu))
			return error_set(err, "it uses the GS register, which dscope needs; Wine "
			                      "and some WebAssembly runtimes do, and can be traced "
			                      "only if they are built or set up not to");
	if (map_region(thread, err) < 0 || map_area(thread, err) < 0)
		return -1;
	if (!write_variables(thread->space))
		return error_set_errno(err, errno, "cannot write to its memory");
	return 0;
}
