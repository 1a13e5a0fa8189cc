/* The supervisor's loop: it handles events, and between them does the work that they call for. */
#include "target/target.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "target/adapted.h"
#include "target/attach.h"
#include "target/control.h"
#include "target/deadline.h"
#include "target/doorbell.h"
#include "target/events.h"
#include "target/files.h"
#include "target/guard.h"
#include "target/guest.h"
#include "target/herald.h"
#include "target/lanes.h"
#include "target/obstacle.h"
#include "target/restore.h"
#include "target/sampler.h"
#include "target/scan.h"
#include "target/search.h"

/* So that a storm of signals does not keep the doorbell and the front end waiting. */
enum {
	EVENTS_PER_ROUND = 32
};

#define RELEASED_RECHECK_MS 20

int target_create(const struct target_options *options, struct target **out, struct error *err)
{
	sigset_t child;
	if (!procfs_has_our_ids())
		return error_set(err, "/proc does not show this PID namespace; mount one that "
		                      "does, as unshare --mount-proc would");
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, NULL);
	struct target *target = xcalloc(1, sizeof *target);
	target->options = *options;
	target->child_signals = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK);
	if (target->child_signals < 0) {
		free(target);
		return error_set_errno(err, errno, "cannot set up the supervisor");
	}
	if (doorbell_create(&area_header(options->area)->engine, &target->doorbell, err) < 0) {
		close(target->child_signals);
		free(target);
		return -1;
	}
	target->lane_is_taken = xcalloc(area_lane_limit(options->area), sizeof(bool));
	for (uint32_t lane = 0; lane < options->first_lane; lane++)
		target->lane_is_taken[lane] = true;
	target->search = search_create(target);
	if (sampler_create(target, err) < 0) {
		target_leave(target);
		return -1;
	}
	*out = target;
	return 0;
}

void target_expect_commands(struct target *target)
{
	files_rehearse_own_libc(target);
}

int target_add_command(struct target *target, pid_t pid, struct error *err)
{
	if (thread_seize(pid) < 0) {
		obstacle_explain_refusal(pid, errno, err);
		return error_wrap(err, "cannot trace the command: ");
	}
	struct process *process = process_create(target, pid);
	process->is_named = process->is_command = process->is_starting = true;
	process->waits = target->options.commands_wait;
	vec_push(&target->commands, pid);
	thread_create(process, space_create(target, pid), pid);
	return 0;
}

int target_check_process(const struct target *target, pid_t pid, struct error *err)
{
	if (obstacle_check(pid, target->options.trusts_filters, err) < 0)
		return error_wrap(err, "cannot trace process %d: ", pid);
	return 0;
}

int target_inspect(struct target *target, pid_t pid, struct error *err)
{
	if (obstacle_check_readable(pid, err) < 0)
		return error_wrap(err, "cannot trace process %d: ", pid);
	scan_finds_match(target, pid);
	return 0;
}

void target_inspect_all(struct target *target)
{
	search_inspect_all(target->search);
}

static bool has_awaited_module(const struct space *space)
{
	const struct target_hooks *hooks = &space->target->options.hooks;
	vec_for_each(mapped, &space->modules)
		if (hooks->is_awaited(hooks->context, &mapped->module))
			return true;
	return false;
}

/* A wrapper script has started the program that was meant, which is held and ended with it. */
static void take_as_command(struct target *target, struct process *program)
{
	vec_for_each(process, &target->processes)
		(*process)->is_starting &= !(*process)->is_command;
	program->is_command = program->is_starting = true;
	vec_push(&target->commands, program->pid);
}

static void note_if_started(struct space *space)
{
	struct thread *thread = space_live_thread(space);
	bool awaits = space->target->options.hooks.is_awaited;
	if (!thread || (awaits && !has_awaited_module(space)))
		return;
	if (awaits && !thread->process->is_command)
		take_as_command(space->target, thread->process);
	if (!thread->process->is_starting ||
	    (thread->process->is_command && !scan_loader_is_done(space)))
		return;
	thread->process->is_starting = false;
	space->awaits_start = thread->process->is_command;
	if (space->awaits_start)
		space_hold(space);
}

void target_start_commands(struct target *target)
{
	sampler_start(target);
	vec_for_each(space, &target->spaces) {
		if ((*space)->awaits_start) {
			(*space)->awaits_start = false;
			space_release(*space);
		}
	}
}

static void give_up_on(struct thread *thread, struct error *err)
{
	struct target *target = thread->space->target;
	struct process *process = thread->process;
	/* Its end is reported like any other. */
	if (thread_is_dying(thread))
		return;
	thread->space->wants_release = !(process->is_starting && process->is_command);
	error_prepend(err, "cannot trace process %d (%s): ", process->pid, process->name);
	if (process->is_starting) {
		target->has_failed = true;
		target->failure = *err;
	} else {
		target_notice(target, "%s", err->message);
	}
}

static void equip(struct space *space)
{
	struct error err;
	space->is_new = false;
	space_await_hold(space, -1);
	struct thread *thread = space_held_thread(space);
	if (!thread)
		return;
	if (obstacle_check_held(thread, &err) < 0 || restore_leftovers(space, &err) < 0 ||
	    guest_install(thread, &err) < 0) {
		give_up_on(thread, &err);
		return;
	}
	vec_for_each(each, &space->threads) {
		if ((*each)->state == THREAD_HELD)
			lane_assign(*each);
		else if ((*each)->state == THREAD_VFORKING)
			(*each)->is_newborn = true;
	}
	/* A running process goes on while its modules are planned; a new program must not. */
	if (!space->has_execed)
		space_release(space);
	scan_modules(space, true);
	vec_for_each(each, &space->threads)
		(*each)->process->is_armed = true;
	note_if_started(space);
	if (space->has_execed)
		space_release(space);
}

struct caller {
	struct thread *thread;
	uint32_t request;
};

static void serve_requests(struct space *space)
{
	VEC(struct caller) callers = { 0 };
	bool has_mapped_code = false, is_in_loader = false;
	vec_for_each(thread, &space->threads) {
		const struct engine_thread *engine = lane_engine(*thread);
		uint32_t request =
			engine ? __atomic_load_n(&engine->request, __ATOMIC_ACQUIRE) : REQUEST_NONE;
		if (request != REQUEST_NONE)
			vec_push(&callers, (struct caller){ *thread, request });
		is_in_loader |= request == REQUEST_LOADER_EVENT;
		has_mapped_code |= request == REQUEST_CODE_MAPPED;
	}
	if (has_mapped_code)
		scan_modules(space, false);
	if (is_in_loader) {
		scan_at_loader_event(space);
		note_if_started(space);
	}
	vec_for_each(caller, &callers) {
		const struct engine_thread *engine = lane_engine(caller->thread);
		if (engine && caller->request == REQUEST_GUARD)
			guard_serve(caller->thread);
		if (engine && caller->request == REQUEST_EXEC_FAILED)
			herald_exec_failure(caller->thread, (int)engine->act_args[0]);
		if (engine && caller->request == REQUEST_WARNING)
			adapted_warn(caller->thread, engine->act_args[0]);
	}
	vec_for_each(caller, &callers)
		if (caller->thread->lane != NO_LANE && !space->wants_release)
			doorbell_answer(lane_engine(caller->thread));
	vec_deinit(&callers);
}

/* Serving one space handles events, which may add spaces and work for others. */
static bool serve_spaces(struct target *target, bool has_rung)
{
	bool has_worked = has_rung;
	for (size_t i = 0; i < target->spaces.count; i++) {
		struct space *space = target->spaces.items[i];
		has_worked |= space->is_new || space->wants_scan || space->wants_release;
		if (space->is_new)
			equip(space);
		if (space->wants_scan && !space->wants_release)
			scan_modules(space, false);
		if (has_rung && space->guest.area)
			serve_requests(space);
		if (space->wants_release)
			restore_and_detach(space);
		space->wants_scan = space->wants_release = false;
	}
	target_sweep(target);
	return has_worked;
}

int target_add_process(struct target *target, pid_t pid, struct error *err)
{
	/* It may be the child of one that was named before it, and have been forked just now. */
	const struct thread *known = thread_find(target, pid);
	struct process *process = known ? known->process : attach_process(target, pid, err);
	if (!process)
		return error_wrap(err, "cannot trace process %d: ", pid);
	process->is_named = true;
	process->is_starting = !known;
	if (target->options.follows)
		search_want_descendants(target->search);
	/* It stands still until it has been served. */
	serve_spaces(target, false);
	return 0;
}

static bool has_named_process(const struct target *target)
{
	vec_for_each(process, &target->processes)
		if ((*process)->is_named)
			return true;
	return target->options.takes_all;
}

/* It may be using the terminal, so the run lasts as long as it does. */
static bool has_released_command(const struct target *target)
{
	vec_for_each(pid, &target->commands)
		if (!thread_find(target, *pid) && procfs_live_thread(*pid))
			return true;
	return false;
}

static bool find_news(struct target *target, enum target_news *news, struct error *err)
{
	bool is_starting = !search_has_caught_up(target->search);
	vec_for_each(space, &target->spaces)
		is_starting |= (*space)->is_new && !(*space)->has_execed;
	vec_for_each(process, &target->processes)
		is_starting |= (*process)->is_starting;
	if (target->has_failed) {
		*err = target->failure;
		*news = TARGET_FAILED;
	} else if (!is_starting && !target->told_ready) {
		target->told_ready = true;
		*news = TARGET_READY;
	} else if (target->told_ready && !has_named_process(target) &&
	           !has_released_command(target)) {
		*news = TARGET_ENDED;
	} else {
		return false;
	}
	return true;
}

static int sooner(int timeout, int other)
{
	return timeout < 0 || (other >= 0 && other < timeout) ? other : timeout;
}

enum target_news target_run(struct target *target, int fd, struct error *err)
{
	enum target_news news;
	for (bool is_busy = true; !find_news(target, &news, err);) {
		struct pollfd sources[] = { { fd, POLLIN, 0 },
			                    { doorbell_fd(target->doorbell), POLLIN, 0 },
			                    { target->child_signals, POLLIN, 0 },
			                    { sampler_fd(target), POLLIN, 0 } };
		int timeout = sooner(search_advance(target->search), deadline_serve(target));
		if (!has_named_process(target))
			timeout = sooner(timeout, RELEASED_RECHECK_MS);
		poll(sources, ARRAY_LENGTH(sources), is_busy ? 0 : timeout);
		if (sources[0].revents)
			return TARGET_READABLE;
		if (sources[1].revents)
			doorbell_hush(target->doorbell);
		if (sources[2].revents)
			stop_sleep(0);
		if (sources[3].revents)
			is_busy |= sampler_look(target);
		/* Looking for stops takes time for each tracee: too much for every round. */
		bool may_have_stops =
			is_busy || !timeout || sources[2].revents || !sources[3].revents;
		int handled = 0;
		while (may_have_stops && handled < EVENTS_PER_ROUND && events_handle_one(target))
			handled++;
		/* An injection swallows SIGCHLD, so after any work there may be stops to see to. */
		is_busy = serve_spaces(target, sources[1].revents) || handled == EVENTS_PER_ROUND;
	}
	return news;
}

static bool has_command(const struct target *target)
{
	vec_for_each(process, &target->processes)
		if ((*process)->is_command && (*process)->threads)
			return true;
	return false;
}

void target_kill_commands(struct target *target)
{
	vec_for_each(pid, &target->commands)
		kill(*pid, SIGKILL);
	while (has_command(target))
		if (!events_handle_one(target))
			stop_sleep(100);
	target_sweep(target);
}

void target_leave(struct target *target)
{
	sampler_destroy(target);
	doorbell_abandon(target->doorbell);
	while (target->spaces.count) {
		restore_and_detach(target->spaces.items[0]);
		target_sweep(target);
	}
}
