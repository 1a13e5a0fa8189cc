#include "target/attach.h"

#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "target/obstacle.h"
#include "target/procfs.h"
#include "target/seize.h"

/* A vfork child wakes its parent a moment before it lets go of the memory. */
enum {
	SHARING_CHECKS = 250,
	SHARING_CHECK_INTERVAL_US = 1000
};

static bool shares_memory(pid_t tid, pid_t other)
{
	return syscall(SYS_kcmp, tid, other, KCMP_VM, 0, 0) == 0;
}

static void list_sharers(pid_t pid, pid_t tid, pid_list *sharers)
{
	procfs_processes(sharers);
	for (size_t i = sharers->count; i-- > 0;)
		if (sharers->items[i] == pid || !shares_memory(tid, sharers->items[i]))
			vec_swap_remove(sharers, i);
}

/* Such a process would run our patches without a lane, and crash. */
static int refuse_sharers(const struct space *space, const pid_list *sharers, struct error *err)
{
	const struct thread *thread = space_held_thread(space);
	vec_for_each(other, sharers) {
		for (int checks = 1; thread && shares_memory(thread->tid, *other); checks++) {
			if (checks == SHARING_CHECKS)
				return error_set(
					err,
					"it shares its memory with process %d; try again once one "
					"of them has called exec, or start it with -c",
					*other);
			usleep(SHARING_CHECK_INTERVAL_US);
		}
	}
	return 0;
}

struct process *attach_process(struct target *target, pid_t pid, struct error *err)
{
	pid_t tid = procfs_live_thread(pid);
	pid_list sharers = { 0 };
	if (obstacle_check(pid, target->options.trusts_filters, err) < 0)
		return NULL;
	list_sharers(pid, tid, &sharers);
	struct process *process = process_create(target, pid);
	struct space *space = space_create(target, tid ? tid : pid);
	space->holds = 1;
	int result =
		seize_process(process, space, err) < 0 ? -1 : refuse_sharers(space, &sharers, err);
	vec_deinit(&sharers);
	target->has_gone_threads = true;
	space->is_new = result == 0;
	space->wants_release = result < 0;
	if (result == 0 && !process->live_threads)
		result = error_set(err, "it has exited");
	return result < 0 ? NULL : process;
}
