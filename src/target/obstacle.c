#include "target/obstacle.h"

#include "target/procfs.h"

int obstacle_check(pid_t pid, struct error *err)
{
	uint64_t group;
	if (!procfs_status(pid, "Tgid", 10, &group))
		return error_set(err, "there is no such process");
	if (group != (uint64_t)pid)
		return error_set(err, "that is a thread of process %d; name the process",
		                 (int)group);
	return 0;
}

int obstacle_explain_refusal(pid_t tid, int failure, struct error *err)
{
	return error_set_errno(err, failure, "cannot attach to thread %d", tid);
}

bool obstacle_allows_filter(const struct thread *thread, unsigned mode, uint64_t program_address,
                            struct error *err)
{
	error_format(err, NULL, 0, "thread %d installs a seccomp filter (mode %u, at %#lx)",
	             thread->tid, mode, program_address);
	return false;
}
