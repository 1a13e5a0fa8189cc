/* ptrace and the target's memory. A call fails, and may be ignored, when its thread has been
 * killed meanwhile: the event loop learns of that in due course. */
#pragma once

#include "target/tracee.h"

enum stop_kind {
	STOP_DEATH,
	STOP_SIGNAL,
	STOP_TRAP, /* we asked for it, the thread is new, or its group has stopped */
	STOP_SYSCALL,
	STOP_CLONE,
	STOP_VFORK,
	STOP_VFORK_DONE,
	STOP_EXEC,
	STOP_EXIT,
};

struct stop {
	pid_t tid;
	enum stop_kind kind;
	int signal;
	int status; /* for STOP_DEATH, as from waitpid */
};

/* The next stop of one thread, or of any for 0, without waiting and without taking it. */
bool stop_peek(pid_t tid, struct stop *stop);
/* Takes it, and says what it is by now. Never take a STOP_SIGNAL: were the supervisor to die
 * before it resumes the thread, the signal would be lost. */
bool stop_take(struct stop *stop);
/* Detaches from a thread of which nothing is known. */
void stop_let_go(const struct stop *stop);
/* Sleeps until any tracee has news, for at most this long. False after a timeout. */
bool stop_sleep(int milliseconds);

int thread_seize(pid_t tid);
bool thread_is_ours(pid_t tid);
/* For one that was held: whether it has been killed since. */
bool thread_is_dying(const struct thread *thread);
void thread_interrupt(const struct thread *thread);
/* If the space is held, the thread stops again before it runs any code. */
void thread_resume(struct thread *thread, int signal);
void thread_resume_until_syscall(struct thread *thread, int signal);
/* Lets a held thread run for some microseconds, and asks it to stop again. */
void thread_run_briefly(struct thread *thread);
/* Resumes a thread that is at a STOP_TRAP, unless its group has stopped. */
void thread_leave_trap(struct thread *thread);
/* One that is not stopped stays attached until it next stops, or we exit. */
void thread_detach(struct thread *thread);

bool thread_get_cpu(const struct thread *thread, struct cpu_state *cpu);
bool thread_set_cpu(const struct thread *thread, const struct cpu_state *cpu);
bool thread_get_signal(const struct thread *thread, siginfo_t *info);
/* Whether an instruction has faulted, and its signal is yet to be delivered. */
bool thread_has_pending_fault(const struct thread *thread);
void thread_set_signal(const struct thread *thread, const siginfo_t *info);
uint64_t thread_get_mask(const struct thread *thread);
void thread_set_mask(const struct thread *thread, uint64_t mask);
unsigned long thread_event_message(const struct thread *thread);

#define SIGNAL_BIT(signal) (1ULL << ((signal)-1))

/* A fault whose signal is blocked makes the kernel drop the program's handler. */
#define FAULT_SIGNALS                                                                              \
	(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |      \
	 SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS))

static inline bool signal_is_fault(const siginfo_t *info)
{
	return SIGNAL_BIT(info->si_signo) & FAULT_SIGNALS && info->si_code > 0;
}

/* Returns how many bytes there were. */
size_t space_read_some(const struct space *space, uint64_t address, void *bytes, size_t size);
bool space_read(const struct space *space, uint64_t address, void *bytes, size_t size);
/* Writes to code too. */
bool space_write(const struct space *space, uint64_t address, const void *bytes, size_t size);
