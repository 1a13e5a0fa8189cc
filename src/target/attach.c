#include "target/attach.h"

#include <string.h>
#include <unistd.h>

#include "target/control.h"
#include "target/obstacle.h"
#include "target/procfs.h"
#include "target/scan.h"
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

static bool is_traced(const struct target *target, pid_t pid)
{
	vec_for_each(process, &target->processes)
		if ((*process)->pid == pid && (*process)->threads)
			return true;
	return false;
}

/* A process is tried again only once it has changed: by exec, by dlopen, or by being another. */
static bool has_changed(struct target *target, pid_t pid, uint64_t fingerprint)
{
	uint64_t *known = map_get(&target->candidates, &pid, sizeof pid);
	if (!known) {
		known = xcalloc(1, sizeof *known);
		map_put(&target->candidates, &pid, sizeof pid, known);
	}
	bool is_different = *known != fingerprint;
	*known = fingerprint;
	return is_different;
}

static bool attach_or_report(struct target *target, pid_t pid)
{
	struct error err;
	char name[EXECNAME_MAX + 1];
	if (thread_is_ours(pid))
		return false;
	if (attach_process(target, pid, &err))
		return true;
	procfs_name(pid, name, sizeof name);
	if (procfs_live_thread(pid))
		target_notice(target, "cannot trace process %d (%s): %s", pid, name, err.message);
	return false;
}

void attach_descendants(struct target *target)
{
	for (bool has_attached = true; has_attached;) {
		pid_list pids = { 0 };
		struct process_facts facts;
		has_attached = false;
		procfs_processes(&pids);
		vec_for_each(pid, &pids)
			if (!is_traced(target, *pid) && procfs_facts(*pid, &facts) &&
			    is_traced(target, facts.parent) && !obstacle_is_a_dscope(*pid) &&
			    has_changed(target, *pid, 1))
				has_attached |= attach_or_report(target, *pid);
		vec_deinit(&pids);
	}
}

static bool is_users_own(pid_t pid)
{
	uint64_t user;
	return procfs_status(pid, "Uid", 10, &user) && user == getuid();
}

static void forget_departed(struct target *target, const pid_list *pids)
{
	struct map kept = { 0 };
	vec_for_each(pid, pids) {
		void *known = map_get(&target->candidates, pid, sizeof *pid);
		if (known) {
			map_put(&kept, pid, sizeof *pid, known);
			map_remove(&target->candidates, pid, sizeof *pid);
		}
	}
	attach_forget_candidates(target);
	target->candidates = kept;
}

void attach_matching(struct target *target, bool attaches)
{
	pid_list pids = { 0 };
	struct process_facts facts;
	procfs_processes(&pids);
	forget_departed(target, &pids);
	vec_for_each(pid, &pids)
		if (!is_traced(target, *pid) && procfs_facts(*pid, &facts) && facts.mapped_size &&
		    has_changed(target, *pid,
		                facts.start_time ^ facts.mapped_size << 16 ^ facts.stack_start) &&
		    is_users_own(*pid) && !obstacle_is_a_dscope(*pid) &&
		    scan_finds_match(target, *pid) && attaches)
			attach_or_report(target, *pid);
	vec_deinit(&pids);
}

void attach_forget_candidates(struct target *target)
{
	map_for_each(entry, &target->candidates)
		free(entry->value);
	map_deinit(&target->candidates);
}
