/* signal_storm ROUNDS [ALTERNATE_STACK]: computes under bursts of numbered signals, and checks each
 * one that arrives. Prints how often each function ran. */
#include <errno.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "bystander.h"

enum {
	BURST = 4,
	TIMER_VALUE = 77,
	TIMER_NS = 20000,
	STACK_SIZE = 1 << 20
};

#define TO_PROCESS (SIGRTMIN + 1)
#define TO_THREAD (SIGRTMIN + 2)

static pthread_t worker;
static char *worker_stack;
static char alternate_stack[STACK_SIZE];
static timer_t timer;
static long rounds, arrived[NSIG];
static atomic_long awaited, handled;
static atomic_bool is_over;

PROBED long work(long value)
{
	return value * 3 + 1;
}

PROBED void count_signal(int signal)
{
	arrived[signal]++;
	handled++;
}

static bool is_own_stack(uintptr_t address)
{
	return (uintptr_t)worker_stack - address < STACK_SIZE ||
	       address - (uintptr_t)alternate_stack < STACK_SIZE;
}

static void check_origin(int signal, const siginfo_t *info)
{
	if (signal == SIGALRM) {
		require(info->si_code == SI_TIMER, "a timer's code");
		require(info->si_value.sival_int == TIMER_VALUE, "a timer's value");
		return;
	}
	require(info->si_pid == getpid() && info->si_uid == getuid(), "the sender");
	require(info->si_code == (signal == SIGWINCH ? SI_TKILL : SI_QUEUE), "the code");
	require(signal == SIGWINCH || info->si_value.sival_int == arrived[signal], "the order");
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	require(info->si_signo == signal, "the number");
	check_origin(signal, info);
	/* A handler that is running when a tracer attaches may find its saved PC moved. */
	require(!rounds || is_in_a_module(registers_of(context)[REG_RIP]), "the interrupted PC");
	require(is_own_stack(registers_of(context)[REG_RSP]), "the interrupted stack");
	require(is_own_stack((uintptr_t)&signal), "the handler's stack");
	count_signal(signal);
	awaited--;
}

/* The kinds are bits. Only the first signal to arrive is likely to find the worker in a probe. */
static void send_burst(int kinds)
{
	static int to_process, to_thread;
	const struct itimerspec once = { .it_value.tv_nsec = TIMER_NS };
	awaited = BURST * __builtin_popcount(kinds & 3) + __builtin_popcount(kinds & 12);
	for (int i = 0; kinds & 1 && i < BURST; i++)
		require(!sigqueue(getpid(), TO_PROCESS, (union sigval){ to_process++ }),
		        "sigqueue");
	for (int i = 0; kinds & 2 && i < BURST; i++)
		require(!pthread_sigqueue(worker, TO_THREAD, (union sigval){ to_thread++ }),
		        "pthread_sigqueue");
	if (kinds & 4)
		require(!timer_settime(timer, 0, &once, NULL), "timer_settime");
	if (kinds & 8)
		require(!pthread_kill(worker, SIGWINCH), "pthread_kill");
}

static void *send_signals(void *unused)
{
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	for (int round = 0; goes_on(round, rounds); round++) {
		/* The worker must be well under way, to be caught in a probe. */
		usleep(50);
		send_burst(round % 16);
		while (awaited)
			usleep(50);
	}
	is_over = true;
	return unused;
}

static void set_up(bool has_alternate_stack)
{
	const int signals[] = { TO_PROCESS, TO_THREAD, SIGALRM, SIGWINCH };
	struct sigevent event = { .sigev_signo = SIGALRM, .sigev_value.sival_int = TIMER_VALUE };
	stack_t stack = { .ss_sp = alternate_stack, .ss_size = sizeof alternate_stack };
	require(!sigaltstack(&stack, NULL), "sigaltstack");
	for (int i = 0; i < 4; i++) {
		/* dl_iterate_phdr must not interrupt itself. */
		struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO };
		action.sa_flags |= has_alternate_stack ? SA_ONSTACK : 0;
		sigfillset(&action.sa_mask);
		require(!sigaction(signals[i], &action, NULL), "sigaction");
	}
	require(!timer_create(CLOCK_MONOTONIC, &event, &timer), "timer_create");
}

int main(int argc, char **argv)
{
	struct threads sender;
	sigset_t blocked;
	long calls = 0, syscalls = 0, parent = getppid();
	rounds = number_argument(argc, argv, 1, 0);
	worker = pthread_self();
	worker_stack = __builtin_frame_address(0);
	set_up(argc > 2);
	threads_start(&sender, 1, send_signals);
	for (; !is_over; calls++) {
		errno = EDOM;
		require(work(calls) == calls * 3 + 1, "the result");
		if (calls % 64 == 0) {
			require(syscall(SYS_getppid) == parent, "getppid");
			syscalls++;
		}
		require(errno == EDOM, "errno");
	}
	threads_join(&sender);
	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	require(sigisemptyset(&blocked), "the signal mask");
	require(awaited == 0, "the number of signals");
	printf("work %ld\ncount_signal %ld\ngetppid %ld\n", calls, handled, syscalls + 1);
	return 0;
}
