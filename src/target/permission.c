#include "target/permission.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "target/privilege.h"
#include "target/procfs.h"

enum {
	YAMA_OFF,
	YAMA_DESCENDANTS,
	YAMA_ADMINISTRATORS,
	YAMA_NOBODY
};

int permission_yama_scope(void)
{
	char digit = '0';
	int fd = open("/proc/sys/kernel/yama/ptrace_scope", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return YAMA_OFF;
	bool is_read = read(fd, &digit, 1) == 1;
	close(fd);
	return is_read ? digit - '0' : YAMA_OFF;
}

int permission_check_yama(int scope, bool may_trace_any, struct error *err)
{
	if (scope >= YAMA_NOBODY)
		return error_set(err, "Yama's ptrace_scope is 3, which forbids all tracing; change "
		                      "kernel.yama.ptrace_scope in /etc/sysctl.d, and reboot");
	if (may_trace_any || scope == YAMA_OFF)
		return 0;
	if (scope == YAMA_ADMINISTRATORS)
		return error_set(err, "Yama's ptrace_scope is 2, which lets only root trace; run "
		                      "dscope as root, or have root run `sysctl "
		                      "kernel.yama.ptrace_scope=0`");
	return error_set(err, "Yama's ptrace_scope is 1, which forbids attaching to a running "
	                      "process; start the program with -c, or run dscope as root, or have "
	                      "root run `sysctl kernel.yama.ptrace_scope=0`");
}

static bool are_all(const unsigned ids[IDS], unsigned id)
{
	return ids[0] == id && ids[1] == id && ids[2] == id;
}

static int check_credentials(const struct permission_facts *facts, struct error *err)
{
	if (facts->users[0] != facts->own_user) {
		const struct passwd *user = getpwuid(facts->users[0]);
		return error_set(
			err,
			"it belongs to another user, %s (uid %u); run dscope as that user, "
			"or as root with CAP_SYS_PTRACE",
			user ? user->pw_name : "without a name", facts->users[0]);
	}
	if (!are_all(facts->users, facts->own_user))
		return error_set(err,
		                 "it is setuid, and has another user's rights; run dscope as root");
	if (!are_all(facts->groups, facts->groups[0]))
		return error_set(
			err, "it is setgid, and has another group's rights; run dscope as root");
	if (facts->groups[0] != facts->own_group)
		return error_set(
			err,
			"it runs in another group, gid %u; run dscope in that group, as with "
			"sg, or as root",
			facts->groups[0]);
	if (facts->has_more_capabilities)
		return error_set(err, "it has capabilities that dscope lacks; run dscope as root");
	if (!facts->is_dumpable)
		return error_set(err,
		                 "it is non-dumpable, as a process is that has asked for that, "
		                 "changed its user, or has a file that cannot be read; run dscope "
		                 "as root");
	return 0;
}

int permission_diagnose(const struct permission_facts *facts, int failure, struct error *err)
{
	if (failure == ESRCH || failure == ENOENT)
		return error_set(err, "it has exited");
	if (failure != EPERM && failure != EACCES && failure != ENOSYS)
		return error_set_errno(err, failure, "the kernel keeps us from it");
	if ((!facts->may_trace_any && facts->yama_scope < YAMA_NOBODY &&
	     check_credentials(facts, err) < 0) ||
	    permission_check_yama(facts->yama_scope, facts->may_trace_any, err) < 0)
		return -1;
	/* The files of /proc say EACCES, and a filter does not get in their way. */
	if (facts->is_filtered && failure != EACCES)
		return error_set(err,
		                 "the seccomp filter that dscope runs under denies ptrace; start "
		                 "the container with --cap-add=SYS_PTRACE, or with a profile that "
		                 "allows ptrace");
	return error_set(err,
	                 "the system denies ptrace: it is in another user namespace, or a "
	                 "security module such as SELinux or AppArmor forbids that; run dscope in "
	                 "its container, or see the audit log");
}

static void read_ids(const char *status, const char *field, unsigned ids[IDS])
{
	char *at = strstr(status, field);
	if (at)
		at += strlen(field);
	for (int i = 0; at && i < IDS; i++)
		ids[i] = (unsigned)strtoul(at, &at, 10);
}

/* The files of a process that is not belong to root. */
static bool is_dumpable(pid_t tid, uid_t effective_user)
{
	struct stat file;
	char *path = xasprintf("/proc/%d/mem", tid);
	bool is_its_own = stat(path, &file) < 0 || file.st_uid == effective_user;
	free(path);
	return is_its_own;
}

int permission_explain(pid_t tid, int failure, struct error *err)
{
	struct permission_facts facts = { .own_user = getuid(),
		                          .own_group = getgid(),
		                          .may_trace_any = privilege_is_ours(CAP_SYS_PTRACE),
		                          .yama_scope = permission_yama_scope() };
	struct buffer status = { 0 };
	uint64_t its = 0, ours = 0, mode = 0;
	if (procfs_read(tid, "status", &status) < 0)
		failure = ESRCH;
	read_ids(buffer_text(&status), "\nUid:", facts.users);
	read_ids(buffer_text(&status), "\nGid:", facts.groups);
	buffer_deinit(&status);
	procfs_status(tid, "CapPrm", 16, &its);
	procfs_status(getpid(), "CapEff", 16, &ours);
	procfs_status(getpid(), "Seccomp", 10, &mode);
	facts.has_more_capabilities = its & ~ours;
	facts.is_dumpable = is_dumpable(tid, facts.users[1]);
	facts.is_filtered = mode;
	return permission_diagnose(&facts, failure, err);
}
