#include "target/attach.h"

#include "target/obstacle.h"
#include "target/procfs.h"
#include "target/seize.h"

struct process *attach_process(struct target *target, pid_t pid, struct error *err)
{
	pid_t tid = procfs_live_thread(pid);
	if (obstacle_check(pid, target->options.trusts_filters, err) < 0)
		return NULL;
	struct process *process = process_create(target, pid);
	struct space *space = space_create(target, tid ? tid : pid);
	space->holds = 1;
	int result = seize_process(process, space, err);
	target->has_gone_threads = true;
	space->is_new = result == 0;
	space->wants_release = result < 0;
	if (result == 0 && !process->threads)
		result = error_set(err, "it has exited");
	return result < 0 ? NULL : process;
}
