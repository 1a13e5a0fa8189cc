#include "target/inject.h"

#include <errno.h>
#include <string.h>

#include "runtime/blob.h"
#include "target/control.h"
#include "target/filter.h"
#include "target/guest.h"
#include "target/procfs.h"
#include "target/rseq.h"

/* Where the runtime is not mapped, the code goes into the unused end of a page: a cave. */
enum {
	CAVE_SIZE = 256,
	CAVE_CODE = 8
};

static const char cave_mark[CAVE_CODE] = "dscope\xcc\xcc";
static const uint8_t empty_cave[CAVE_SIZE];

_Static_assert(CAVE_CODE + INJECTION_CODE_MAX <= CAVE_SIZE, "injected code must fit a cave");

static bool is_cave(const struct space *space, const struct mapping *mapping)
{
	uint8_t bytes[CAVE_SIZE];
	return mapping->is_executable && !mapping->is_shared && !mapping->is_writable &&
	       space_read(space, mapping->end - CAVE_SIZE, bytes, sizeof bytes) &&
	       (memcmp(bytes, empty_cave, sizeof bytes) == 0 ||
	        memcmp(bytes, cave_mark, sizeof cave_mark) == 0);
}

/* The vDSO is best: it is no file's copy, and no program unmaps it. */
static uint64_t find_cave(const struct thread *thread)
{
	struct mappings mappings;
	uint64_t cave = 0;
	mappings_init(&mappings, thread->tid);
	vec_for_each(mapping, &mappings.list)
		if (strcmp(mapping->path, "[vdso]") == 0 && is_cave(thread->space, mapping))
			cave = mapping->end - CAVE_SIZE;
	vec_for_each(mapping, &mappings.list)
		if (!cave && mapping->inode && is_cave(thread->space, mapping))
			cave = mapping->end - CAVE_SIZE;
	mappings_deinit(&mappings);
	return cave;
}

bool inject_left_code_at(const struct space *space, uint64_t pc)
{
	char mark[sizeof cave_mark];
	uint64_t cave = align_down(pc, PAGE) + PAGE - CAVE_SIZE;
	return pc >= cave && space_read(space, cave, mark, sizeof mark) &&
	       memcmp(mark, cave_mark, sizeof mark) == 0;
}

/* Stops that mean the thread's end are left for the event loop. A killed leader reports nothing
 * while its other threads are not reaped, hence the look at /proc. */
static bool await_stop(const struct thread *thread, struct stop *stop)
{
	while (!stop_peek(thread->tid, stop))
		if (!stop_sleep(20) && procfs_is_dead(thread->tid))
			return false;
	if (stop->kind == STOP_SIGNAL || stop->kind == STOP_SYSCALL)
		return true;
	if (stop->kind != STOP_TRAP || !stop_take(stop))
		return false;
	if (stop->kind != STOP_TRAP)
		thread_resume_until_syscall((struct thread *)thread, 0);
	return stop->kind == STOP_TRAP;
}

/* Returns the signal with which to resume. A blocked one goes back to its queue. */
static int put_off_signal(struct thread *thread, bool *has_faulted)
{
	siginfo_t info;
	if (!thread_get_signal(thread, &info))
		return 0;
	if (signal_is_fault(&info)) {
		*has_faulted = true;
		return 0;
	}
	thread_set_mask(thread, thread_get_mask(thread) | SIGNAL_BIT(info.si_signo));
	return info.si_signo;
}

/* Ends at a STOP_TRAP: registers that are set at a system call's stop would miss the kernel's
 * restart of the call that we interrupted. */
static int64_t drive(struct thread *thread, const struct injection *injection, uint64_t last_end,
                     injection_watcher *watch)
{
	bool is_finishing = false, has_faulted = false;
	struct cpu_state cpu;
	struct stop stop;
	for (int signal = 0;;) {
		if (is_finishing || has_faulted)
			thread_interrupt(thread);
		thread_resume_until_syscall(thread, signal);
		if (!await_stop(thread, &stop) || !thread_get_cpu(thread, &cpu))
			return -ESRCH;
		signal = stop.kind == STOP_SIGNAL ? put_off_signal(thread, &has_faulted) : 0;
		if (stop.kind == STOP_SYSCALL && watch)
			watch(thread, &cpu);
		if (stop.kind == STOP_SYSCALL && cpu_pc(&cpu) == last_end)
			is_finishing = true;
		if (stop.kind == STOP_TRAP && (is_finishing || has_faulted))
			break;
	}
	thread->is_group_stopped = stop.signal != SIGTRAP;
	return has_faulted ? -EFAULT : injection_result(injection, &cpu);
}

static int64_t inject_at(struct thread *thread, const struct injection *injection, uint64_t address,
                         injection_watcher *watch)
{
	struct cpu_state cpu;
	struct injection_code code;
	if (!thread_get_cpu(thread, &cpu))
		return -ESRCH;
	if (!filter_lets_inject(thread))
		return -EPERM;
	rseq_abort(thread, &cpu);
	uint64_t mask = thread_get_mask(thread);
	injection_code_init(&code, injection, address, &cpu, mask);
	int64_t result = -ESRCH;
	/* Signals are blocked only once the thread would unblock them itself, and before it starts.
	 */
	if (space_write(thread->space, address, code.bytes.bytes, code.bytes.size) &&
	    thread_set_cpu(thread, &code.finish)) {
		thread_set_mask(thread, mask | ~FAULT_SIGNALS);
		thread_set_cpu(thread, &code.start);
		result = drive(thread, injection, code.last_syscall_end, watch);
		thread_set_mask(thread, mask);
		thread_set_cpu(thread, &cpu);
	}
	buffer_deinit(&code.bytes);
	return result;
}

int64_t inject(struct thread *thread, const struct injection *injection, injection_watcher *watch)
{
	struct space *space = thread->space;
	if (space->region.start)
		return inject_at(thread, injection, guest_injection_code(space), watch);
	uint64_t cave = find_cave(thread);
	if (!cave || !space_write(space, cave, cave_mark, sizeof cave_mark))
		return procfs_is_dead(thread->tid) ? -ESRCH : -ENOSPC;
	int64_t result = inject_at(thread, injection, cave + CAVE_CODE, watch);
	space_write(space, cave, empty_cave, sizeof empty_cave);
	return result;
}

static int64_t call(struct thread *thread, struct injection injection, injection_watcher *watch)
{
	uint64_t code = thread->space->guest.code_region;
	injection.function += code;
	injection.stack_top = code + RUNTIME_OFFSET(rt_injection_stack) + INJECTION_STACK_SIZE;
	return inject_at(thread, &injection, guest_injection_code(thread->space), watch);
}

int64_t inject_call(struct thread *thread, uint32_t function, uint64_t a, uint64_t b, uint64_t c)
{
	return call(thread, (struct injection){ .function = function, .args = { a, b, c } }, NULL);
}

int64_t inject_watched_call(struct thread *thread, uint32_t function, uint64_t a,
                            injection_watcher *watch)
{
	return call(thread, (struct injection){ .function = function, .args = { a } }, watch);
}
