/*
 * Usage: awkward STATE. Gets into a state that makes attaching or detaching hard, and prints
 * "ready". Each byte of input moves it on, and is answered with "done". At the end of the input it
 * calls `counted` 1,000 times and prints "finished".
 */
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/rseq.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "common.h"

/*
 * `fragile` adds 7 to its argument. Its second instruction reads the addend, and
 * lies under the jump of an entry probe.
 *
 * `in_sequence` spins in a restartable sequence until *stop is set. It returns 1 when that is
 * aborted, and 2 if it finds itself running on in a sequence that the kernel has forgotten.
 */
__asm__(".text\n"
        ".globl fragile, in_sequence\n"
        ".type fragile, @function\n"
        "fragile: .cfi_startproc\n"
        "	xor %eax, %eax\n"
        "	add (%rsi), %eax\n"
        "	lea 7(%rdi,%rax), %rax\n"
        "	lea 0(%rax), %rax\n"
        "	ret\n"
        "	.cfi_endproc\n"
        ".size fragile, . - fragile\n"
        ".type in_sequence, @function\n"
        "in_sequence: .cfi_startproc\n"
        "	lea .Lsequence(%rip), %rax\n"
        "	mov %rax, (%rdi)\n"
        ".Lstart: mov $2, %eax\n"
        "	cmpq $0, (%rdi)\n"
        "	je .Lend\n"
        "	xor %eax, %eax\n"
        "	cmpb $0, (%rsi)\n"
        "	je .Lstart\n"
        ".Lend: ret\n"
        "	.byte 0x0f, 0xb9, 0x3d\n"
        "	.long 0x53053053\n" /* RSEQ_SIG */
        ".Labort: mov $1, %eax\n"
        "	ret\n"
        "	.cfi_endproc\n"
        ".size in_sequence, . - in_sequence\n"
        ".data\n"
        ".balign 32\n"
        ".Lsequence: .quad 0, .Lstart, .Lend - .Lstart, .Labort\n"
        ".text");

long fragile(long n, const int *addend);
int in_sequence(void *current, const atomic_bool *stop);

static char **arguments;
static atomic_bool stopping, lingers_in_fault;

PROBED void counted(long n)
{
	KEEP(n);
}

static void say(const char *line)
{
	require(write(1, line, strlen(line)) > 0, "write");
}

static int next_byte(void)
{
	char byte = 0;
	ssize_t got = read(0, &byte, 1);
	require(got >= 0, "a read is not interrupted");
	return (int)got;
}

static void linger(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info, (void)context;
	say("ready\n");
	next_byte();
}

/* SIGUSR1 is blocked until this returns, and then finds the thread at the same instruction. */
static void on_fault(int number, siginfo_t *info, void *context)
{
	static const int zero;
	if (lingers_in_fault)
		linger(number, info, context);
	else
		raise(SIGUSR1);
	((ucontext_t *)context)->uc_mcontext.gregs[REG_RSI] = (greg_t)&zero;
}

static void wait_in_handler_with(int flags)
{
	static char stack[1 << 16];
	struct sigaction fault = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | flags };
	sigaddset(&fault.sa_mask, SIGUSR1);
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
	sigaction(SIGSEGV, &fault, NULL);
	sigaction(SIGUSR1,
	          &(struct sigaction){ .sa_sigaction = linger, .sa_flags = fault.sa_flags }, NULL);
	require(fragile(35, NULL) == 42, "the interrupted function is right");
	say("done\n");
}

static void wait_in_handler(void)
{
	wait_in_handler_with(0);
}

static void wait_on_alternate_stack(void)
{
	wait_in_handler_with(SA_ONSTACK);
}

static void wait_in_fault_handler(void)
{
	lingers_in_fault = 1;
	wait_in_handler();
}

static void *answer_input(void *pipe_end)
{
	while (next_byte()) {
		say("done\n");
		require(write((int)(long)pipe_end, "", 1) == 1, "write");
	}
	close((int)(long)pipe_end);
	return NULL;
}

/* Each byte ends one vfork child and starts the next, with the help of another thread. */
static void wait_in_vfork(void)
{
	int ends[2], status = 0;
	pthread_t helper;
	require(!pipe(ends), "pipe");
	pthread_create(&helper, NULL, answer_input, (void *)(long)ends[1]);
	for (int round = 0; round < 2; round++) {
		/* NOLINTBEGIN(clang-analyzer-*fork): a child that lingers is the point */
		pid_t child = vfork();
		if (child == 0) {
			char byte = 0;
			close(ends[1]);
			say("ready\n");
			_exit(read(ends[0], &byte, 1) == 1 && fragile(35, &(int){ 0 }) == 42 ? 0
			                                                                     : 1);
		}
		/* NOLINTEND(clang-analyzer-*fork) */
		require(waitpid(child, &status, 0) == child && !status, "the child ends well");
		char byte = 0;
		require(round || read(ends[0], &byte, 1) == 1, "the second vfork is asked for");
	}
	pthread_join(helper, NULL);
}

static void *stop_at_end_of_input(void *unused)
{
	say("ready\n");
	while (next_byte())
		say("done\n");
	stopping = 1;
	return unused;
}

static void spin_in_sequence(void)
{
	pthread_t helper;
	struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
	require(__rseq_size > 0, "the C library has registered restartable sequences");
	pthread_create(&helper, NULL, stop_at_end_of_input, NULL);
	while (!stopping)
		require(in_sequence(&area->rseq_cs, &stopping) != 2, "a sequence is aborted");
	pthread_join(helper, NULL);
}

static void *exec_or_idle(void *index)
{
	struct pollfd input = { 0, POLLIN, 0 };
	if ((long)index != 3)
		pause();
	if (poll(&input, 1, 0) == 0)
		execl(arguments[0], arguments[0], arguments[1], "again", NULL);
	require(input.revents, "execl");
	stopping = 1;
	return NULL;
}

/* The last of several threads execs, over and over, until the input ends. */
static void keep_execing(void)
{
	struct threads threads;
	if (!arguments[2])
		say("ready\n");
	threads_start(&threads, 4, exec_or_idle);
	pthread_join(threads.ids[3], NULL);
}

static int finish(void)
{
	while (next_byte())
		say("done\n");
	for (long n = 0; n < 1000; n++)
		counted(n);
	say("finished\n");
	return 0;
}

static void *outlive_leader(void *leader)
{
	pthread_join((pthread_t)leader, NULL);
	say("ready\n");
	exit(finish());
}

static void lose_leader(void)
{
	pthread_t heir;
	pthread_create(&heir, NULL, outlive_leader, (void *)pthread_self());
	pthread_exit(NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*enter)(void);
	} states[] = {
		{ "handler", wait_in_handler },     { "altstack", wait_on_alternate_stack },
		{ "vfork", wait_in_vfork },         { "rseq", spin_in_sequence },
		{ "exec", keep_execing },           { "leaderless", lose_leader },
		{ "fault", wait_in_fault_handler },
	};
	arguments = argv;
	for (size_t i = 0; argc > 1 && i < sizeof states / sizeof *states; i++)
		if (!strcmp(states[i].name, argv[1]))
			states[i].enter();
	return finish();
}
