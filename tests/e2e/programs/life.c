/* Goes through the events of a process's life. The first argument names the scene; with "wait"
 * before it, the scene begins when the input ends. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

enum {
	ROUNDS = 200,
	THREADS = 4
};

static char *const true_command[] = { "true", NULL };
static atomic_long handled;
static atomic_bool is_done;

PROBED void mark(long number)
{
	KEEP(number);
}

static void await(pid_t child)
{
	require(waitpid(child, NULL, 0) == child, "waitpid");
}

static void spawn(void)
{
	mark(1);
	pid_t child = fork();
	if (child == 0) {
		mark(2);
		execv("/no/such/program", true_command);
		mark(3);
		execv("/bin/true", true_command);
	}
	await(child);
	mark(4);
}

static void *pass_mark(void *unused)
{
	mark(2);
	return unused;
}

static void thread(void)
{
	threads_run(1, pass_mark);
}

static void *exec_true(void *unused)
{
	mark(2);
	syscall(SYS_execveat, AT_FDCWD, "/bin/true", true_command, environ, 0);
	return unused;
}

static void exec_in_thread(void)
{
	threads_run(1, exec_true);
}

static void run_true(int borrows_memory)
{
	pid_t child;
	if (borrows_memory)
		child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
	else
		child = fork();
	if (child == 0) {
		execv("/", true_command);
		execv("/bin/true", true_command);
		_exit(1);
	}
	await(child);
}

static void *breed(void *unused)
{
	for (int i = 0; i < ROUNDS / THREADS; i++) {
		threads_run(1, pass_mark);
		run_true(i % 2);
	}
	return unused;
}

static void crowd(void)
{
	threads_run(THREADS, breed);
}

static void kill_newborns(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		pid_t child = fork();
		if (child == 0)
			_exit(pause());
		kill(child, SIGKILL);
		await(child);
	}
}

PROBED void on_signal(int number)
{
	KEEP(number);
	handled++;
}

static void signals(void)
{
	signal(SIGUSR1, on_signal);
	signal(SIGUSR2, SIG_IGN);
	mark((long)on_signal);
	raise(SIGUSR1);
	raise(SIGUSR2);
	raise(SIGWINCH);
	pid_t child = fork();
	if (child == 0)
		raise(SIGTERM);
	await(child);
}

static void *spin(void *unused)
{
	long marks = 0;
	for (; !is_done; marks++)
		mark(0);
	printf("%ld\n", marks);
	return unused;
}

static void hail(void)
{
	struct threads spinner;
	signal(SIGUSR1, on_signal);
	signal(SIGRTMIN, on_signal);
	threads_start(&spinner, 1, spin);
	for (long i = 0; i < ROUNDS; i++) {
		pthread_kill(spinner.ids[0], i % 2 ? SIGUSR1 : SIGRTMIN);
		while (handled <= i)
			usleep(50);
	}
	is_done = 1;
	threads_join(&spinner);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "spawn", spawn },
		{ "thread", thread },
		{ "exec-in-thread", exec_in_thread },
		{ "crowd", crowd },
		{ "kill-newborns", kill_newborns },
		{ "signals", signals },
		{ "hail", hail },
	};
	if (argc > 2) {
		puts("ready");
		fflush(stdout);
		while (getchar() != EOF)
			continue;
	}
	for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
		if (strcmp(argv[argc - 1], scenes[i].name) == 0)
			scenes[i].play();
	return 0;
}
