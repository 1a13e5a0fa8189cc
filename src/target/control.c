#include "target/control.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static enum stop_kind name_stop(int status)
{
	switch (status >> 8) {
	case PTRACE_EVENT_STOP:
		return STOP_TRAP;
	case PTRACE_EVENT_CLONE:
	case PTRACE_EVENT_FORK:
		return STOP_CLONE;
	case PTRACE_EVENT_VFORK:
		return STOP_VFORK;
	case PTRACE_EVENT_VFORK_DONE:
		return STOP_VFORK_DONE;
	case PTRACE_EVENT_EXEC:
		return STOP_EXEC;
	case PTRACE_EVENT_EXIT:
		return STOP_EXIT;
	default:
		return status == (SIGTRAP | 0x80) ? STOP_SYSCALL : STOP_SIGNAL;
	}
}

static bool wait_for(pid_t tid, int flags, struct stop *stop)
{
	siginfo_t info = { 0 };
	flags |= WEXITED | WSTOPPED | WNOHANG | __WALL;
	if (waitid(tid ? P_PID : P_ALL, (id_t)tid, &info, flags) < 0 || !info.si_pid)
		return false;
	*stop = (struct stop){ .tid = info.si_pid, .kind = STOP_DEATH };
	if (info.si_code == CLD_EXITED) {
		stop->status = W_EXITCODE(info.si_status, 0);
	} else if (info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED) {
		stop->status = info.si_status | (info.si_code == CLD_DUMPED ? WCOREFLAG : 0);
	} else {
		stop->kind = name_stop(info.si_status);
		stop->signal = info.si_status & 0x7f;
	}
	return true;
}

bool stop_peek(pid_t tid, struct stop *stop)
{
	return wait_for(tid, WNOWAIT, stop);
}

bool stop_take(struct stop *stop)
{
	return wait_for(stop->tid, 0, stop);
}

bool stop_sleep(int milliseconds)
{
	const struct timespec limit = { milliseconds / 1000, milliseconds % 1000 * 1000000L };
	sigset_t child;
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	return sigtimedwait(&child, NULL, &limit) >= 0 || errno != EAGAIN;
}

static long request(enum __ptrace_request what, pid_t tid, long data)
{
	return ptrace(what, tid, 0L, data);
}

void stop_let_go(const struct stop *stop)
{
	request(PTRACE_DETACH, stop->tid, stop->kind == STOP_SIGNAL ? stop->signal : 0);
}

int thread_seize(pid_t tid)
{
	return (int)request(PTRACE_SEIZE, tid,
	                    PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
	                            PTRACE_O_TRACEVFORK | PTRACE_O_TRACEVFORKDONE |
	                            PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT);
}

bool thread_is_ours(pid_t tid)
{
	uint64_t tracer;
	return procfs_status(tid, "TracerPid", 10, &tracer) && tracer == (uint64_t)getpid();
}

bool thread_is_dying(const struct thread *thread)
{
	struct cpu_state cpu;
	struct stop stop;
	return !thread_get_cpu(thread, &cpu) ||
	       (stop_peek(thread->tid, &stop) && stop.kind == STOP_EXIT);
}

void thread_interrupt(const struct thread *thread)
{
	request(PTRACE_INTERRUPT, thread->tid, 0);
}

void thread_resume_until_syscall(struct thread *thread, int signal)
{
	request(PTRACE_SYSCALL, thread->tid, signal);
}

void thread_resume(struct thread *thread, int signal)
{
	if (thread->state == THREAD_HELD)
		thread->state = THREAD_RUNNING;
	/* Any stop cancels an interrupt that was on its way, so it is asked for again. */
	bool owes_sample = thread->sampling.is_due && !thread->sampling.is_leaving;
	if ((thread_must_stop(thread) || owes_sample) && !thread->is_stepping)
		thread_interrupt(thread);
	thread->chunks_known = thread->space->chunks.count;
	if (thread->is_stepping || thread->kept_signal.si_signo || thread->faults.count ||
	    thread->wait.due || thread->sampling.is_leaving)
		thread_resume_until_syscall(thread, signal);
	else
		request(PTRACE_CONT, thread->tid, signal);
}

void thread_run_briefly(struct thread *thread)
{
	thread->state = THREAD_RUNNING;
	request(PTRACE_CONT, thread->tid, 0);
	nanosleep(&(struct timespec){ .tv_nsec = 20000 }, NULL);
	thread_interrupt(thread);
}

void thread_leave_trap(struct thread *thread)
{
	thread->state = THREAD_RUNNING;
	if (thread->is_group_stopped)
		request(PTRACE_LISTEN, thread->tid, 0);
	else
		thread_resume(thread, 0);
}

void thread_detach(struct thread *thread)
{
	if (request(PTRACE_DETACH, thread->tid, 0) < 0)
		vec_push(&thread->space->target->abandoned, thread->tid);
	thread_forget(thread);
}

bool thread_get_cpu(const struct thread *thread, struct cpu_state *cpu)
{
	if (thread->shown_cpu)
		*cpu = *thread->shown_cpu;
	return thread->shown_cpu || request(PTRACE_GETREGS, thread->tid, (long)cpu) == 0;
}

bool thread_set_cpu(const struct thread *thread, const struct cpu_state *cpu)
{
	return request(PTRACE_SETREGS, thread->tid, (long)cpu) == 0;
}

bool thread_get_signal(const struct thread *thread, siginfo_t *info)
{
	return request(PTRACE_GETSIGINFO, thread->tid, (long)info) == 0;
}

bool thread_has_pending_fault(const struct thread *thread)
{
	siginfo_t pending[16];
	struct __ptrace_peeksiginfo_args window = { .nr = ARRAY_LENGTH(pending) };
	for (long count; (count = ptrace(PTRACE_PEEKSIGINFO, thread->tid, &window, pending)) > 0;
	     window.off += count)
		for (long i = 0; i < count; i++)
			if (signal_is_fault(&pending[i]) &&
			    !(thread_get_mask(thread) & SIGNAL_BIT(pending[i].si_signo)))
				return true;
	return false;
}

void thread_set_signal(const struct thread *thread, const siginfo_t *info)
{
	request(PTRACE_SETSIGINFO, thread->tid, (long)info);
}

uint64_t thread_get_mask(const struct thread *thread)
{
	uint64_t mask = 0;
	ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof mask, &mask);
	return mask;
}

void thread_set_mask(const struct thread *thread, uint64_t mask)
{
	ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof mask, &mask);
}

unsigned long thread_event_message(const struct thread *thread)
{
	unsigned long message = 0;
	request(PTRACE_GETEVENTMSG, thread->tid, (long)&message);
	return message;
}

size_t space_read_some(const struct space *space, uint64_t address, void *bytes, size_t size)
{
	ssize_t got = pread(space->memory, bytes, size, (off_t)address);
	return got < 0 ? 0 : (size_t)got;
}

bool space_read(const struct space *space, uint64_t address, void *bytes, size_t size)
{
	return space_read_some(space, address, bytes, size) == size;
}

bool space_write(const struct space *space, uint64_t address, const void *bytes, size_t size)
{
	return pwrite(space->memory, bytes, size, (off_t)address) == (ssize_t)size;
}
