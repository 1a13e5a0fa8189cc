#include "target/seize.h"

#include <errno.h>
#include <setjmp.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "target/control.h"
#include "target/deadline.h"
#include "target/events.h"
#include "target/obstacle.h"

enum {
	SLICE_MS = 20,
	PATIENCE_MS = 2000,
	ATTEMPTS = 8,
	PASSES_MAX = 10000
};

static sigjmp_buf way_out;

static void break_out(int signal)
{
	siglongjmp(way_out, signal);
}

/* PTRACE_SEIZE waits for an exec to end, and the exec for us to reap the threads that it kills.
 * The call restarts after any handler that returns. Returns 0, or an errno: ETIMEDOUT leaves open
 * whether the thread was seized. */
static int seize_briefly(pid_t tid)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
		                  .sigev_signo = SIGALRM,
		                  ._sigev_un._tid = gettid() };
	const struct itimerspec limit = { .it_value.tv_nsec = SLICE_MS * NS_PER_MS };
	volatile int failure = ETIMEDOUT;
	sigset_t alarm;
	timer_t timer;
	if (timer_create(CLOCK_MONOTONIC, &event, &timer) < 0)
		return thread_seize(tid) < 0 ? errno : 0;
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = break_out }, NULL);
	sigprocmask(SIG_UNBLOCK, &alarm, NULL);
	if (sigsetjmp(way_out, false) == 0) {
		timer_settime(timer, 0, &limit, NULL);
		failure = thread_seize(tid) < 0 ? errno : 0;
	}
	timer_delete(timer);
	return failure;
}

static void ask_to_stop(struct thread *thread)
{
	deadline_note_sleep(thread);
	thread_interrupt(thread);
}

/* An exec that was under way has given the thread the leader's id, and the leader is gone. */
static void add_thread(struct process *process, struct space *space, pid_t tid)
{
	if (tid != process->pid && !thread_is_ours(tid)) {
		tid = process->pid;
		struct thread *leader = thread_find(space->target, tid);
		if (leader)
			thread_forget(leader);
	}
	/* From here on an exec is reported. Before, one may have outdated the descriptor. */
	if (tid == process->pid || !space_live_thread(space))
		space_open_memory(space, tid);
	ask_to_stop(thread_create(process, space, tid));
}

/* A leader refuses at the moment when another thread's exec replaces it. */
static int seize_thread(struct process *process, struct space *space, pid_t tid, struct error *err)
{
	int failure = 0;
	for (int i = 0; i < ATTEMPTS; i++) {
		failure = seize_briefly(tid);
		if (!failure || (failure == ETIMEDOUT && thread_is_ours(tid))) {
			add_thread(process, space, tid);
			return 0;
		}
		if (failure == ETIMEDOUT || procfs_is_dead(tid) || thread_is_ours(tid))
			return 0;
	}
	return obstacle_explain_refusal(tid, failure, err);
}

/* Those that a traced thread makes come by themselves. */
static int seize_listed(struct process *process, struct space *space, struct error *err)
{
	pid_list tids = { 0 };
	int result = 0;
	procfs_threads(process->pid, &tids);
	vec_for_each(tid, &tids)
		if (result == 0 && !thread_find(space->target, *tid))
			result = seize_thread(process, space, *tid, err);
	vec_deinit(&tids);
	return result;
}

/* After an exec by a thread that we had not reached yet, the leader vanishes unreported. */
static bool forget_replaced_leader(const struct process *process, const struct space *space)
{
	struct thread *leader = thread_find(space->target, process->pid);
	bool is_replaced = leader && !thread_is_ours(process->pid);
	if (is_replaced)
		thread_forget(leader);
	return is_replaced;
}

static bool is_stuck(const struct thread *thread)
{
	struct buffer status = { 0 };
	if (thread->state == THREAD_RUNNING)
		procfs_read(thread->tid, "status", &status);
	bool is_uninterruptible = strstr(buffer_text(&status), "\nState:\tD");
	buffer_deinit(&status);
	return is_uninterruptible;
}

static struct thread *find_stuck(const struct space *space)
{
	vec_for_each(thread, &space->threads)
		if (is_stuck(*thread))
			return *thread;
	return NULL;
}

/* The others run meanwhile: it may be waiting for one of them. */
static int wait_for_stuck(struct space *space, int64_t deadline, struct error *err)
{
	int result = 0;
	space_release(space);
	for (struct thread *stuck; (stuck = find_stuck(space));) {
		if (clock_monotonic_ns() > deadline) {
			result = error_set(err,
			                   "its thread %d does not stop, because it waits for a "
			                   "vfork child or for a device; try again",
			                   stuck->tid);
			thread_detach(stuck);
		} else if (!events_handle_one(space->target)) {
			stop_sleep(SLICE_MS);
		}
	}
	space->holds++;
	vec_for_each(thread, &space->threads)
		if ((*thread)->state == THREAD_RUNNING)
			ask_to_stop(*thread);
	return result;
}

static int await_stops(const struct process *process, struct space *space, struct error *err)
{
	int64_t deadline = clock_monotonic_ns() + PATIENCE_MS * NS_PER_MS;
	int result = 0;
	while (!space_await_hold(space, SLICE_MS)) {
		forget_replaced_leader(process, space);
		if (find_stuck(space) && wait_for_stuck(space, deadline, err) < 0)
			result = -1;
	}
	return result;
}

/* The list of threads skips some while others exit, but their number is exact. It includes those
 * that we have yet to reap, and a leader that has exited. */
static bool is_complete(const struct process *process, const struct space *space)
{
	const struct thread *leader = thread_find(space->target, process->pid);
	uint64_t count;
	if (leader && leader->space != space)
		return true;
	bool has_dead_leader = !leader && procfs_is_dead(process->pid);
	if (!procfs_status(process->pid, "Threads", 10, &count))
		return true;
	if (forget_replaced_leader(process, space) || count != process->threads + has_dead_leader)
		return false;
	return !has_dead_leader || procfs_is_dead(process->pid);
}

int seize_process(struct process *process, struct space *space, struct error *err)
{
	for (unsigned pass = 0; pass == 0 || !is_complete(process, space); pass++) {
		if (pass == PASSES_MAX)
			return error_set(err, "not all of its threads can be found; try again");
		/* An exec may be waiting for threads that were held when it killed them. */
		if (pass > 1)
			stop_sleep(1);
		for (unsigned i = pass ? 2 * process->threads : 0; i > 0; i--)
			events_handle_one(space->target);
		int result = seize_listed(process, space, err);
		if (await_stops(process, space, err) < 0 || result < 0)
			return -1;
	}
	return 0;
}
