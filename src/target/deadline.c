#include "target/deadline.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "target/control.h"
#include "target/lanes.h"
#include "target/procfs.h"

enum timeout_kind {
	MILLISECONDS,
	TIMESPEC,
	SOCKET_OPTION
};

struct timed_call {
	long number;
	enum timeout_kind kind;
	int place;  /* the number of the argument, or of the option */
	int result; /* after a timeout */
};

static const struct timed_call timed_calls[] = {
	{ SYS_epoll_wait, MILLISECONDS, 3, 0 },
	{ SYS_epoll_pwait, MILLISECONDS, 3, 0 },
	{ SYS_epoll_pwait2, TIMESPEC, 3, 0 },
	{ SYS_io_getevents, TIMESPEC, 4, 0 },
	{ SYS_rt_sigtimedwait, TIMESPEC, 2, -EAGAIN },
	{ SYS_semtimedop, TIMESPEC, 3, -EAGAIN },
	{ SYS_accept, SOCKET_OPTION, SO_RCVTIMEO, -EAGAIN },
	{ SYS_accept4, SOCKET_OPTION, SO_RCVTIMEO, -EAGAIN },
	{ SYS_read, SOCKET_OPTION, SO_RCVTIMEO, -EAGAIN },
	{ SYS_readv, SOCKET_OPTION, SO_RCVTIMEO, -EAGAIN },
	{ SYS_recvfrom, SOCKET_OPTION, SO_RCVTIMEO, -EAGAIN },
	{ SYS_recvmsg, SOCKET_OPTION, SO_RCVTIMEO, -EAGAIN },
	{ SYS_recvmmsg, SOCKET_OPTION, SO_RCVTIMEO, -EAGAIN },
	{ SYS_write, SOCKET_OPTION, SO_SNDTIMEO, -EAGAIN },
	{ SYS_writev, SOCKET_OPTION, SO_SNDTIMEO, -EAGAIN },
	{ SYS_sendto, SOCKET_OPTION, SO_SNDTIMEO, -EAGAIN },
	{ SYS_sendmsg, SOCKET_OPTION, SO_SNDTIMEO, -EAGAIN },
	{ SYS_sendmmsg, SOCKET_OPTION, SO_SNDTIMEO, -EAGAIN },
	{ SYS_sendfile, SOCKET_OPTION, SO_SNDTIMEO, -EAGAIN },
};

static const struct timed_call *find_call(long number)
{
	for (size_t i = 0; i < ARRAY_LENGTH(timed_calls); i++)
		if (timed_calls[i].number == number)
			return &timed_calls[i];
	return NULL;
}

/* A socket that we borrow joins our class of traffic, which only version 1 cgroups have. */
static bool may_borrow_socket(pid_t pid)
{
	struct buffer own = { 0 }, other = { 0 };
	procfs_read(getpid(), "cgroup", &own);
	procfs_read(pid, "cgroup", &other);
	bool may = !other.size || !memmem(other.bytes, other.size, ":net_", 5) ||
	           (own.size == other.size && memcmp(own.bytes, other.bytes, own.size) == 0);
	buffer_deinit(&own);
	buffer_deinit(&other);
	return may;
}

static int64_t read_socket_timeout(pid_t pid, int fd, int option)
{
	struct descriptor_facts file;
	struct timeval timeout = { 0 };
	if (!procfs_descriptor(pid, fd, &file) || !S_ISSOCK(file.mode) || !may_borrow_socket(pid))
		return 0;
	int process = (int)syscall(SYS_pidfd_open, pid, 0);
	if (process < 0)
		return 0;
	int borrowed = (int)syscall(SYS_pidfd_getfd, process, fd, 0);
	if (borrowed >= 0) {
		getsockopt(borrowed, SOL_SOCKET, option, &timeout, &(socklen_t){ sizeof timeout });
		close(borrowed);
	}
	close(process);
	return timeout.tv_sec > INT_MAX ? 0
	                                : timeout.tv_sec * NS_PER_SECOND + timeout.tv_usec * 1000;
}

/* 0 if there is none to speak of. */
static int64_t read_timeout(const struct thread *thread, const struct cpu_state *cpu,
                            const struct timed_call *call)
{
	if (call->kind == SOCKET_OPTION)
		return read_socket_timeout(thread->process->pid, (int)cpu_syscall_arg(cpu, 0),
		                           call->place);
	uint64_t argument = cpu_syscall_arg(cpu, call->place);
	struct timespec timeout;
	if (call->kind == MILLISECONDS)
		return (int)argument < 0 ? 0 : (int)argument * NS_PER_MS;
	if (!space_read(thread->space, argument, &timeout, sizeof timeout) ||
	    timeout.tv_sec > INT_MAX)
		return 0;
	return timeout.tv_sec * NS_PER_SECOND + timeout.tv_nsec;
}

void deadline_note_sleep(struct thread *thread)
{
	if (thread->wait.due || !procfs_schedule(thread->tid, &thread->wait.sleep))
		thread->wait.sleep.last_ran = 0;
}

/* Each CPU has a scheduler clock of its own, which only a thread on that CPU can read. */
static int64_t scheduler_clock(int cpu)
{
	cpu_set_t allowed, one;
	struct schedule own;
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	if (sched_getaffinity(0, sizeof allowed, &allowed) < 0 ||
	    sched_setaffinity(0, sizeof one, &one) < 0)
		return 0;
	sched_yield();
	bool is_known = procfs_schedule(gettid(), &own);
	sched_setaffinity(0, sizeof allowed, &allowed);
	return is_known ? own.last_ran : 0;
}

/* Too little makes the wait a little longer; too much would end it early, so doubt gives 0. */
static int64_t time_asleep(struct thread *thread)
{
	struct schedule before = thread->wait.sleep, now;
	thread->wait.sleep.last_ran = 0;
	if (!before.last_ran || !procfs_schedule(thread->tid, &now) ||
	    now.sleeps != before.sleeps + 1)
		return 0;
	int64_t clock = now.cpu == before.cpu ? now.last_ran : scheduler_clock(before.cpu);
	return clock > before.last_ran ? clock - before.last_ran : 0;
}

static int64_t time_waited(struct thread *thread, const struct cpu_state *cpu)
{
	const struct area *area = thread->space->target->options.area;
	const struct engine_thread *engine = lane_engine(thread);
	if (engine && engine->wait_site == (uint32_t)(cpu_pc(cpu) - SYSCALL_INSTRUCTION_SIZE) &&
	    gate_is_open(&area_header(area)->engine.gate)) {
		uint64_t now = area_now(area), began = engine->wait_began;
		return began < now ? (int64_t)(now - began) : 0;
	}
	return time_asleep(thread);
}

static bool is_same_call(const struct thread *thread, const struct cpu_state *cpu)
{
	return thread->wait.due && thread->wait.pc == cpu_pc(cpu) &&
	       thread->wait.sp == cpu_sp(cpu) && thread->wait.number == cpu_syscall_number(cpu);
}

void deadline_keep(struct thread *thread, struct cpu_state *cpu)
{
	const struct timed_call *call = find_call(cpu_syscall_number(cpu));
	struct target *target = thread->space->target;
	if (!is_same_call(thread, cpu)) {
		int64_t timeout = call ? read_timeout(thread, cpu, call) : 0;
		int64_t left = timeout ? timeout - time_waited(thread, cpu) : 0;
		thread->wait = (struct wait){ .pc = cpu_pc(cpu),
			                      .sp = cpu_sp(cpu),
			                      .number = cpu_syscall_number(cpu) };
		thread->wait.due = timeout ? clock_monotonic_ns() + left : 0;
	}
	if (!call || !thread->wait.due)
		return;
	if (thread->wait.due <= clock_monotonic_ns()) {
		cpu_set_syscall_result(cpu, call->result);
		thread->wait.due = 0;
	} else if (!target->next_deadline || thread->wait.due < target->next_deadline) {
		target->next_deadline = thread->wait.due;
	}
}

void deadline_note_syscall(struct thread *thread, const struct cpu_state *cpu)
{
	int64_t result = cpu_syscall_result(cpu);
	bool goes_on = result == -ENOSYS || result == -EINTR; /* the first: on the way in */
	if (!is_same_call(thread, cpu) || !goes_on)
		thread->wait.due = 0;
	/* This stop has cancelled any interrupt. */
	if (thread->wait.due && thread->wait.due <= clock_monotonic_ns())
		thread_interrupt(thread);
}

int deadline_serve(struct target *target)
{
	if (!target->next_deadline)
		return -1;
	int64_t now = clock_monotonic_ns();
	if (target->next_deadline <= now) {
		target->next_deadline = 0;
		map_for_each(entry, &target->threads) {
			const struct thread *thread = entry->value;
			int64_t due = thread->wait.due;
			if (due && due <= now && thread->state == THREAD_RUNNING)
				thread_interrupt(thread);
			if (due > now && (!target->next_deadline || due < target->next_deadline))
				target->next_deadline = due;
		}
	}
	int64_t left = (target->next_deadline - now) / NS_PER_MS + 1;
	return !target->next_deadline ? -1 : left < INT_MAX ? (int)left : INT_MAX;
}

/* A system call leaves its argument registers alone, and inline callers may rely on that. A C
 * library's wrappers return straight away. */
static bool is_in_c_library(const struct space *space, uint64_t pc)
{
	vec_for_each(mapped, &space->modules) {
		const struct module *module = &mapped->module;
		if (image_range_holds(image_extent(module->file->image), pc - module->bias))
			return strncmp(module->name, "libc.so", 7) == 0 ||
			       strncmp(module->name, "ld-musl", 7) == 0;
	}
	return false;
}

void deadline_hand_back(struct thread *thread)
{
	struct cpu_state cpu;
	if (!thread->wait.due || !thread_get_cpu(thread, &cpu) || !cpu_will_restart(&cpu))
		return;
	deadline_keep(thread, &cpu);
	const struct timed_call *call = find_call(cpu_syscall_number(&cpu));
	if (call && call->kind != SOCKET_OPTION && thread->wait.due &&
	    is_in_c_library(thread->space, cpu_pc(&cpu))) {
		int64_t left = thread->wait.due - clock_monotonic_ns();
		left = left > 0 ? left : 0;
		const struct timespec timeout = { left / NS_PER_SECOND, left % NS_PER_SECOND };
		uint64_t spare = cpu_sp(&cpu) - RED_ZONE_SIZE - sizeof timeout;
		if (call->kind == MILLISECONDS)
			cpu_set_syscall_arg(&cpu, call->place, (left + NS_PER_MS - 1) / NS_PER_MS);
		else if (space_write(thread->space, spare, &timeout, sizeof timeout))
			cpu_set_syscall_arg(&cpu, call->place, spare);
	}
	thread_set_cpu(thread, &cpu);
}
