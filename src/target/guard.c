#include "target/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <unistd.h>

#include "target/allowance.h"
#include "target/control.h"
#include "target/doorbell.h"
#include "target/events.h"
#include "target/filter.h"
#include "target/herald.h"
#include "target/lanes.h"
#include "target/privilege.h"

static int foresee_exec(const struct thread *thread, int directory, uint64_t address,
                        struct error *err)
{
	char name[PATH_MAX];
	name[space_read_some(thread->space, address, name, sizeof name - 1)] = '\0';
	char *path = privilege_find_program(thread->tid, directory, name);
	const char *gain = privilege_at_stake(thread->tid, path);
	free(path);
	if (gain)
		return error_set(err, "it runs %s, which %s and would lose its privilege",
		                 *name ? name : "a program", gain);
	return 0;
}

static int foresee(struct thread *thread, enum guarded_act act, const uint64_t *args,
                   struct error *err)
{
	switch (act) {
	case ACT_EXEC:
		return foresee_exec(thread, (int)args[0], args[1], err);
	case ACT_INSTALL_FILTER:
		return filter_foresee(thread, args[0], err);
	case ACT_ENTER_STRICT_MODE:
		return error_set(err, "it enters seccomp's strict mode");
	case ACT_TAKE_LANE_BASE:
		return error_set(err, "it sets the GS register, which dscope needs");
	case ACT_ENABLE_SHADOW_STACK:
		return error_set(err, "it enables a shadow stack, which dscope does not keep");
	case ACT_DISPATCH_CALLS:
		return error_set(err, "it intercepts its own system calls, and would get ours");
	case ACT_FORBID_CLOCK:
		return error_set(err, "it forbids itself the CPU's clock, which dscope reads");
	case ACT_LOCK_MEMORY:
		return allowance_check_locking(thread, err);
	case ACT_CLOSE_MEMORY:
		if (privilege_is_ours(CAP_SYS_PTRACE))
			return 0;
		return error_set(err, "it makes itself non-dumpable, which only root may trace");
	}
	return 0;
}

static bool is_vfork_child(const struct thread *thread)
{
	if (!thread->process->is_descendant || thread->process->threads > 1)
		return false;
	vec_for_each(other, &thread->space->threads)
		if ((*other)->state == THREAD_VFORKING && (*other)->process != thread->process)
			return true;
	return false;
}

/* The code is its parent's, and stays patched; so it gets the lane in which nothing fires. */
static void release_vfork_child(struct thread *thread)
{
	struct space *space = thread->space;
	struct cpu_state cpu;
	space_hold(space);
	if (thread->space == space && thread->state == THREAD_HELD) {
		doorbell_answer(lane_engine(thread));
		space->holds_outside = true;
		thread_resume(thread, 0);
		space_await_hold(space, -1);
		space->holds_outside = false;
	}
	if (thread->space == space && thread->state == THREAD_HELD &&
	    thread_get_cpu(thread, &cpu)) {
		cpu_set_lane_base(&cpu, lane_idle_base(space));
		thread_set_cpu(thread, &cpu);
		thread_detach(thread);
	}
	space_release(space);
}

void guard_serve(struct thread *thread)
{
	const struct engine_thread *engine = lane_engine(thread);
	const uint64_t args[] = { engine->act_args[0], engine->act_args[1] };
	const enum guarded_act act = engine->act;
	struct error err;
	if (thread->space->wants_release)
		return;
	if (act == ACT_EXEC)
		herald_exec(thread, args[1]);
	if (foresee(thread, act, args, &err) == 0)
		return;
	process_report_release(thread, err.message);
	if (is_vfork_child(thread))
		release_vfork_child(thread);
	else
		thread->space->wants_release = true;
}

static bool has_closed_memory(const struct thread *thread)
{
	int fd = procfs_open(thread->tid, "maps", O_RDONLY);
	if (fd < 0)
		return errno == EACCES;
	close(fd);
	return false;
}

static bool has_taken_lane_base(const struct thread *thread)
{
	struct cpu_state cpu;
	return !thread->is_newborn && thread_get_cpu(thread, &cpu) &&
	       cpu_lane_base(&cpu) != thread->lane_base;
}

static void note_past_act(struct thread *thread, enum guarded_act act)
{
	struct error err;
	if (thread->space->wants_release ||
	    foresee(thread, act, (const uint64_t[2]){ 0 }, &err) == 0)
		return;
	process_report_release(thread, err.message);
	thread->space->wants_release = true;
}

bool guard_catch_up(struct space *space)
{
	vec_for_each(thread, &space->threads)
		if ((*thread)->state == THREAD_HELD && filter_lets_inject(*thread) &&
		    has_taken_lane_base(*thread))
			note_past_act(*thread, ACT_TAKE_LANE_BASE);
	if (has_closed_memory(space_held_thread(space)))
		note_past_act(space_held_thread(space), ACT_CLOSE_MEMORY);
	return !space->wants_release;
}
