#include "target/filter.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "target/control.h"
#include "target/privilege.h"

#define ALL_ALONG (CALLS_TO_INSTALL | CALLS_TO_RUN)
#define STRICT_MODE UINT32_MAX

/* Before Linux 5.9 the kernel tells only whether there is any. */
static uint32_t count_filters(pid_t tid)
{
	uint64_t mode, count;
	if (!procfs_status(tid, "Seccomp", 10, &mode) || mode == SECCOMP_MODE_DISABLED)
		return 0;
	if (mode == SECCOMP_MODE_STRICT)
		return STRICT_MODE;
	return procfs_status(tid, "Seccomp_filters", 10, &count) ? (uint32_t)count : 1;
}

/* The earliest ancestor with as many filters, which handed them down. A process that has entered a
 * container has no parent there, and has been given the same as the container's first. */
static pid_t find_origin(pid_t pid, uint32_t count)
{
	struct process_facts facts;
	while (pid != 1 && procfs_facts(pid, &facts)) {
		pid_t parent = facts.parent ? facts.parent : 1;
		if (count_filters(parent) != count)
			break;
		pid = parent;
	}
	return pid;
}

static bool are_also_ours(pid_t tid, uint32_t count)
{
	return count == count_filters(getpid()) &&
	       find_origin(tid, count) == find_origin(getpid(), count);
}

static bool may_read_filters(void)
{
	return privilege_is_ours(CAP_SYS_ADMIN) && !count_filters(getpid());
}

static int check_bans(struct bans bans, unsigned purposes, struct error *err)
{
	struct error ban;
	if (bans_check(bans, purposes, &ban) < 0)
		return error_set(err,
		                 "its seccomp filter %s; start it with a filter that allows that",
		                 ban.message);
	return 0;
}

static int refuse_unknown(uint32_t count, struct error *err)
{
	if (count == STRICT_MODE)
		return error_set(err, "it is in seccomp's strict mode, which would kill it for the "
		                      "calls that tracing needs; start it without that");
	return error_set(err,
	                 "it has a seccomp filter that dscope cannot read, and that may kill it "
	                 "for a call that tracing needs; start it with -c, or run dscope in its "
	                 "container or as root, or use -x seccomp=trust if the filter only makes "
	                 "calls fail, as Docker's default does");
}

/* Returns how many filters the thread with the most has. */
static uint32_t find_most_filtered(pid_t pid, pid_t *found)
{
	pid_list tids = { 0 };
	uint32_t most = 0;
	*found = pid;
	procfs_threads(pid, &tids);
	vec_for_each(tid, &tids) {
		uint32_t count = count_filters(*tid);
		if (count > most) {
			most = count;
			*found = *tid;
		}
	}
	vec_deinit(&tids);
	return most;
}

int filter_check(pid_t pid, bool trusts, struct error *err)
{
	struct bans bans = { 0 };
	pid_t tid;
	uint32_t count = find_most_filtered(pid, &tid);
	if (!count)
		return 0;
	if (are_also_ours(tid, count))
		bans_add_own(&bans);
	else if (count == STRICT_MODE || !(trusts || may_read_filters()))
		return refuse_unknown(count, err);
	return check_bans(bans, ALL_ALONG, err);
}

bool filter_is_yet_to_be_read(pid_t pid)
{
	pid_t tid;
	return find_most_filtered(pid, &tid) && may_read_filters();
}

static bool read_filters(const struct thread *thread, struct bans *bans)
{
	struct sock_filter program[BPF_MAXINSNS];
	long length, index = 0;
	for (; (length = ptrace(PTRACE_SECCOMP_GET_FILTER, thread->tid, index, program)) > 0;
	     index++)
		bans_add_program(bans, program, length);
	return index && errno == ENOENT;
}

/* What holds for one thread is taken to hold for all of its process. */
static int learn(const struct thread *thread, unsigned purposes, struct error *err)
{
	struct filters *filters = &thread->process->filters;
	uint32_t count = count_filters(thread->tid);
	if (count > filters->count) {
		if (are_also_ours(thread->tid, count))
			bans_add_own(&filters->bans);
		else if (count == STRICT_MODE || !(read_filters(thread, &filters->bans) ||
		                                   thread->space->target->options.trusts_filters))
			return refuse_unknown(count, err);
		filters->count = count;
	}
	return filter_permits(thread, purposes, err);
}

int filter_permits(const struct thread *thread, unsigned purposes, struct error *err)
{
	return check_bans(thread->process->filters.bans, purposes, err);
}

/* The kernel would go on with an interrupted sleep by restart_syscall. It begins anew instead. */
static void avoid_restart_call(const struct thread *thread)
{
	struct cpu_state cpu;
	if (thread_get_cpu(thread, &cpu) && cpu_will_restart(&cpu) &&
	    cpu_syscall_result(&cpu) == RESTART_WITH_BLOCK) {
		cpu_set_syscall_result(&cpu, RESTART_UNLESS_HANDLED);
		thread_set_cpu(thread, &cpu);
	}
}

int filter_admit(struct space *space, struct error *err)
{
	struct error unused;
	int result = 0;
	vec_for_each(item, &space->threads) {
		struct thread *thread = *item;
		if (thread->state != THREAD_HELD || learn(thread, ALL_ALONG, err) == 0)
			continue;
		result = -1;
		thread->process->filters.are_too_strict = true;
		if (count_filters(thread->tid) > thread->process->filters.count ||
		    filter_permits(thread, CALLS_TO_STOP, &unused) < 0)
			avoid_restart_call(thread);
	}
	return result;
}

bool filter_lets_inject(struct thread *thread)
{
	struct filters *filters = &thread->process->filters;
	struct error err;
	if (!filters->are_too_strict && learn(thread, CALLS_TO_RUN, &err) < 0) {
		filters->are_too_strict = thread->space->wants_release = true;
		process_report_release(thread, err.message);
	}
	return !filters->are_too_strict;
}

int filter_foresee(struct thread *thread, uint64_t address, struct error *err)
{
	struct filters *filters = &thread->process->filters;
	struct sock_filter program[BPF_MAXINSNS];
	struct sock_fprog header;
	struct bans bans = filters->bans;
	/* The kernel will turn such a program down. */
	if (!space_read(thread->space, address, &header, sizeof header) || !header.len ||
	    header.len > BPF_MAXINSNS ||
	    !space_read(thread->space, (uintptr_t)header.filter, program,
	                header.len * sizeof *program))
		return 0;
	bans_add_program(&bans, program, header.len);
	if (bans_check(bans, CALLS_TO_RUN, err) < 0)
		return error_wrap(err, "it installs a seccomp filter that ");
	filters->bans = bans;
	/* One more is known, unless an earlier one is not. */
	if (count_filters(thread->tid) == filters->count)
		filters->count++;
	return 0;
}
