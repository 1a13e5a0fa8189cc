#include "target/checkup.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target/filter.h"
#include "target/launch.h"
#include "target/obstacle.h"
#include "target/permission.h"
#include "target/privilege.h"

/* The child is a fork, so it has this function where we have. */
static int rewrite_code(pid_t child, struct error *err)
{
	const void *code = rewrite_code;
	int memory = procfs_open(child, "mem", O_RDWR);
	if (memory < 0)
		return permission_explain(child, errno, err);
	bool is_written = pwrite(memory, code, 1, (off_t)code) == 1;
	close(memory);
	if (!is_written)
		return error_set(err, "the kernel does not let a tracer change code; boot it with "
		                      "proc_mem.force_override=ptrace");
	return 0;
}

static int try_child(pid_t child, struct error *err)
{
	if (ptrace(PTRACE_SEIZE, child, 0L, 0L) < 0)
		return obstacle_explain_refusal(child, errno, err);
	return filter_check(child, false, err) < 0 ? -1 : rewrite_code(child, err);
}

int checkup_commands(struct error *err)
{
	struct launch launch;
	/* It is never released, so it runs nothing. */
	if (launch_init(&launch, (char *[]){ "a child", NULL }, NULL, 0, err) < 0)
		return -1;
	int result = try_child(launch.pid, err);
	kill(launch.pid, SIGKILL);
	waitpid(launch.pid, NULL, 0);
	launch_deinit(&launch);
	return result;
}

int checkup_attaching(struct error *err)
{
	return permission_check_yama(permission_yama_scope(), privilege_is_ours(CAP_SYS_PTRACE),
	                             err);
}

int checkup_process(pid_t pid, const char **remark, struct error *err)
{
	*remark = filter_is_yet_to_be_read(pid)
	                  ? "its seccomp filter can be read, and will be checked, only on attaching"
	                  : NULL;
	return obstacle_check(pid, false, err);
}
