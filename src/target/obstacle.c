#include "target/obstacle.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "target/filter.h"
#include "target/permission.h"
#include "target/privilege.h"
#include "target/procfs.h"
#include "x86_64/engine/abi.h"

enum {
	LOOKS = 4
};

/* Threads that exit, or that an exec kills, give up their memory first. 0 if none has any. */
static pid_t thread_with_memory(pid_t pid)
{
	pid_list tids = { 0 };
	pid_t found = 0;
	uint64_t size;
	procfs_threads(pid, &tids);
	vec_for_each(tid, &tids)
		if (!found && procfs_status(*tid, "VmSize", 10, &size))
			found = *tid;
	vec_deinit(&tids);
	return found;
}

/* Returns a thread that shows the process, or -1. */
static pid_t find_thread(pid_t pid, struct error *err)
{
	uint64_t group;
	struct process_facts facts;
	if (!procfs_status(pid, "Tgid", 10, &group) || !procfs_facts(pid, &facts)) {
		if (kill(pid, 0) < 0 && errno == EPERM)
			return error_set(err, "it belongs to another user, whose processes /proc "
			                      "hides; run dscope as that user, or as root");
		return error_set(err, "there is no such process");
	}
	if (group != (uint64_t)pid)
		return error_set(err, "that is a thread of process %d; name the process",
		                 (int)group);
	pid_t tid = thread_with_memory(pid);
	if (!tid && !procfs_live_thread(pid))
		return error_set(err, "it has exited, and is a zombie until process %d reaps it",
		                 facts.parent);
	if (!tid)
		return error_set(err, "%s",
		                 facts.is_kernel_thread ? "it is a kernel thread"
		                                        : "it has exited");
	return tid;
}

/* The kernel asks the same of one who opens these files as of one who uses ptrace. */
static int check_access(pid_t tid, const char *file, int flags, struct error *err)
{
	int fd = procfs_open(tid, file, flags);
	if (fd < 0)
		return permission_explain(tid, errno, err);
	close(fd);
	return 0;
}

static int check_machine(pid_t tid, struct error *err)
{
	Elf64_Ehdr header;
	int fd = procfs_open(tid, "exe", O_RDONLY);
	if (fd < 0)
		return 0;
	bool is_elf = read(fd, &header, sizeof header) == sizeof header &&
	              memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
	close(fd);
	if (is_elf && header.e_ident[EI_CLASS] != ELFCLASS64)
		return error_set(err, "it is a 32-bit program; dscope traces 64-bit builds only");
	return 0;
}

int obstacle_check_readable(pid_t pid, struct error *err)
{
	pid_t tid = find_thread(pid, err);
	return tid < 0 || check_access(tid, "maps", O_RDONLY, err) < 0 ? -1
	                                                               : check_machine(tid, err);
}

bool obstacle_has_no_memory(pid_t pid)
{
	return !thread_with_memory(pid);
}

bool obstacle_is_a_dscope(pid_t pid)
{
	struct stat own, other;
	char *path = xasprintf("/proc/%d/exe", pid);
	bool is_same = stat("/proc/self/exe", &own) == 0 && stat(path, &other) == 0 &&
	               own.st_dev == other.st_dev && own.st_ino == other.st_ino;
	free(path);
	return is_same;
}

static int check_tracer(pid_t tid, struct error *err)
{
	uint64_t tracer;
	char name[EXECNAME_MAX + 1];
	if (!procfs_status(tid, "TracerPid", 10, &tracer) || !tracer ||
	    tracer == (uint64_t)getpid())
		return 0;
	procfs_status((pid_t)tracer, "Tgid", 10, &tracer);
	procfs_name((pid_t)tracer, name, sizeof name);
	return error_set(err,
	                 "it is already traced by process %d (%s), and can have only one tracer; "
	                 "detach or end that one",
	                 (int)tracer, name);
}

static int check_shadow_stack(pid_t tid, struct error *err)
{
	struct buffer status = { 0 };
	procfs_read(tid, "status", &status);
	bool has_one =
		strstr(buffer_text(&status), "\n" THREAD_FEATURES_FIELD ":\t" SHADOW_STACK_FEATURE);
	buffer_deinit(&status);
	if (has_one)
		return error_set(err,
		                 "it uses a shadow stack, which dscope does not keep; start it "
		                 "with GLIBC_TUNABLES=glibc.cpu.hwcaps=-SHSTK");
	return 0;
}

static int check_tracers(pid_t pid, struct error *err)
{
	pid_list tids = { 0 };
	int result = 0;
	procfs_threads(pid, &tids);
	vec_for_each(tid, &tids)
		if (result == 0)
			result = check_tracer(*tid, err);
	vec_deinit(&tids);
	return result;
}

/* It holds the shared area's descriptor for a moment. */
static int check_descriptors(pid_t tid, struct error *err)
{
	struct descriptor_facts facts;
	struct rlimit limit;
	if (prlimit(tid, RLIMIT_NOFILE, NULL, &limit) < 0)
		return 0;
	for (rlim_t fd = limit.rlim_cur; fd-- > 0;)
		if (!procfs_descriptor(tid, (int)fd, &facts))
			return 0;
	return error_set(err,
	                 "it has reached its limit of %ju open files, and tracing needs one for a "
	                 "moment; raise the limit with prlimit --nofile",
	                 (uintmax_t)limit.rlim_cur);
}

static int check_process(pid_t pid, bool trusts_filters, struct error *err)
{
	pid_t tid = find_thread(pid, err);
	if (tid < 0)
		return -1;
	if (obstacle_is_a_dscope(tid))
		return error_set(err, "it is dscope itself; name the process that is to be traced");
	if (check_access(tid, "mem", O_RDWR, err) < 0 || check_machine(tid, err) < 0 ||
	    check_shadow_stack(tid, err) < 0 || check_tracers(pid, err) < 0 ||
	    filter_check(pid, trusts_filters, err) < 0)
		return -1;
	return check_descriptors(tid, err);
}

/* A thread may end while it is looked at, whereas a real obstacle stays. */
int obstacle_check(pid_t pid, bool trusts_filters, struct error *err)
{
	for (int i = 0; i < LOOKS; i++)
		if (check_process(pid, trusts_filters, err) == 0)
			return 0;
	return -1;
}

int obstacle_explain_refusal(pid_t tid, int failure, struct error *err)
{
	return check_tracer(tid, err) < 0 ? -1 : permission_explain(tid, failure, err);
}

/* A command has run no instruction yet. Any other has slipped past the hook on exec. */
static int check_privilege(const struct thread *thread, struct error *err)
{
	char *path = xasprintf("/proc/%d/exe", thread->tid);
	const char *gain = privilege_at_stake(thread->tid, path);
	free(path);
	if (!gain)
		return 0;
	if (thread->process->is_command && thread->process->is_starting)
		return error_set(err,
		                 "it %s, and would run without its privilege; run dscope as root",
		                 gain);
	return error_set(err,
	                 "it %s, and runs without its privilege, since its exec was not "
	                 "foreseen; run dscope as root",
	                 gain);
}

int obstacle_check_held(const struct thread *thread, struct error *err)
{
	struct space *space = thread->space;
	if (space->lacks_descriptor)
		return error_set(err, "dscope has no descriptor left for it; raise `ulimit -Hn`");
	if (filter_admit(space, err) < 0 || (space->has_execed && check_privilege(thread, err) < 0))
		return -1;
	if (space->memory < 0)
		return error_set(err,
		                 "its memory is closed to us, since its file may be run but not "
		                 "read; make that readable, or run dscope as root");
	return check_machine(thread->tid, err);
}
