#include "target/tracee.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "target/errand.h"
#include "target/lanes.h"
#include "target/pool.h"
#include "target/procfs.h"
#include "target/sampler.h"

/* Without these the supervisor could neither read /proc nor let a process go. */
enum {
	SPARE_DESCRIPTORS = 16
};

void space_close_memory(struct space *space)
{
	if (space->memory >= 0)
		close(space->memory);
	space->memory = -1;
}

void space_open_memory(struct space *space, pid_t tid)
{
	struct rlimit limit;
	space_close_memory(space);
	space->memory = procfs_open(tid, "mem", O_RDWR);
	space->lacks_descriptor = space->memory >= 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	                          (rlim_t)space->memory + SPARE_DESCRIPTORS >= limit.rlim_cur;
	if (space->lacks_descriptor)
		space_close_memory(space);
}

struct space *space_create(struct target *target, pid_t pid)
{
	struct space *space = xcalloc(1, sizeof *space);
	space->target = target;
	space->memory = -1;
	space_open_memory(space, pid);
	vec_push(&target->spaces, space);
	return space;
}

struct space *space_fork(const struct space *parent, pid_t child, size_t chunks_known)
{
	struct space *space = space_create(parent->target, child);
	space->guest = parent->guest;
	space->region = parent->region;
	space->code_written = parent->code_written;
	space->wants_scan = parent->wants_scan;
	for (size_t i = 0; i < chunks_known; i++)
		vec_push(&space->chunks, parent->chunks.items[i]);
	vec_for_each(mapped, &parent->modules) {
		vec_push(&space->modules, *mapped);
		if (mapped->pool)
			mapped->pool->users++;
	}
	return space;
}

static void space_destroy(struct space *space)
{
	vec_for_each(mapped, &space->modules)
		pool_release(mapped->pool);
	space_close_memory(space);
	vec_deinit(&space->modules);
	free(space->map);
	vec_deinit(&space->chunks);
	vec_deinit(&space->spare_finishers);
	vec_deinit(&space->threads);
	free(space);
}

struct thread *space_live_thread(const struct space *space)
{
	vec_for_each(thread, &space->threads)
		if ((*thread)->state < THREAD_EXITING)
			return *thread;
	return NULL;
}

struct thread *space_held_thread(const struct space *space)
{
	vec_for_each(thread, &space->threads)
		if ((*thread)->state == THREAD_HELD)
			return *thread;
	return NULL;
}

struct process *process_create(struct target *target, pid_t pid)
{
	struct process *process = xcalloc(1, sizeof *process);
	process->pid = pid;
	process->waits = target->options.others_wait;
	procfs_name(pid, process->name, sizeof process->name);
	vec_push(&target->processes, process);
	return process;
}

struct thread *thread_create(struct process *process, struct space *space, pid_t tid)
{
	struct thread *thread = xcalloc(1, sizeof *thread);
	*thread = (struct thread){ .tid = tid,
		                   .process = process,
		                   .space = space,
		                   .lane = NO_LANE,
		                   .blocked_call = SYS_restart_syscall };
	process->threads++;
	process->live_threads++;
	vec_push(&space->threads, thread);
	map_put(&space->target->threads, &tid, sizeof tid, thread);
	sampler_note_thread(thread);
	return thread;
}

struct thread *thread_find(const struct target *target, pid_t tid)
{
	return map_get(&target->threads, &tid, sizeof tid);
}

void thread_move(struct thread *thread, struct space *space)
{
	struct space *old = thread->space;
	for (size_t i = 0; i < old->threads.count; i++)
		if (old->threads.items[i] == thread)
			vec_swap_remove(&old->threads, i);
	thread->space = space;
	thread->finisher = 0;
	vec_push(&space->threads, thread);
	space->target->has_gone_threads = true;
}

void thread_rename(struct thread *thread, pid_t tid)
{
	struct map *threads = &thread->space->target->threads;
	map_remove(threads, &thread->tid, sizeof tid);
	thread->tid = tid;
	map_put(threads, &tid, sizeof tid, thread);
}

void thread_forget(struct thread *thread)
{
	struct target *target = thread->space->target;
	sampler_note_end(thread);
	if (thread->state < THREAD_EXITING)
		thread->process->live_threads--;
	thread->process->threads--;
	if (thread->finisher)
		vec_push(&thread->space->spare_finishers, thread->finisher);
	lane_release(thread);
	thread->state = THREAD_GONE;
	map_remove(&target->threads, &thread->tid, sizeof thread->tid);
	target->has_gone_threads = true;
}

static void sweep_threads(struct space *space)
{
	for (size_t i = space->threads.count; i-- > 0;) {
		struct thread *thread = space->threads.items[i];
		if (thread->state != THREAD_GONE)
			continue;
		vec_swap_remove(&space->threads, i);
		vec_deinit(&thread->faults);
		free(thread);
	}
}

void target_sweep(struct target *target)
{
	if (!target->has_gone_threads)
		return;
	target->has_gone_threads = false;
	for (size_t i = target->spaces.count; i-- > 0;) {
		sweep_threads(target->spaces.items[i]);
		if (target->spaces.items[i]->threads.count == 0) {
			space_destroy(target->spaces.items[i]);
			vec_swap_remove(&target->spaces, i);
		}
	}
	for (size_t i = target->processes.count; i-- > 0;) {
		if (!target->processes.items[i]->threads) {
			free(target->processes.items[i]);
			vec_swap_remove(&target->processes, i);
		}
	}
}

void target_notice(struct target *target, const char *format, ...)
{
	char text[sizeof(struct error)];
	va_list args;
	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	errand_await(target);
	target->options.hooks.notice(target->options.hooks.context, text);
}

void process_report_release(const struct thread *thread, const char *reason)
{
	if (!thread->process->is_unwanted)
		target_notice(thread->space->target, "process %d (%s) is no longer traced: %s",
		              thread->process->pid, thread->process->name, reason);
}
