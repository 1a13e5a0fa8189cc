/* Follows the steps of its arguments. At each `show` it calls here(), and prints what the kernel
 * says of it at that moment. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common.h"

static char **steps;
static pid_t first_pid;

PROBED long here(long value)
{
	KEEP(value);
	return value + 1;
}

static void show(void)
{
	here(first_pid);
	printf("%d %ld %d %d %d %d %d %d %d\n", getpid(), syscall(SYS_gettid), getppid(), getpgrp(),
	       getsid(0), getuid(), geteuid(), getgid(), getegid());
}

static void *show_in_thread(void *unused)
{
	prctl(PR_SET_NAME, "worker", 0, 0, 0);
	show();
	return unused;
}

static void thread(void)
{
	pthread_t worker;
	require(!pthread_create(&worker, NULL, show_in_thread, NULL), "pthread_create");
	pthread_join(worker, NULL);
}

static void go_on_in_child(void)
{
	if (!fork())
		return;
	while (wait(NULL) > 0)
		continue;
	exit(0);
}

/* Shows itself before and after its parent's death. The grandparent adopts it. */
static void orphan(void)
{
	int shown[2];
	char byte;
	require(!prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) && !pipe(shown), "orphan");
	go_on_in_child();
	pid_t parent = first_pid = getpid();
	if (fork())
		exit(read(shown[0], &byte, 1) != 1);
	show();
	require(write(shown[1], "", 1) == 1, "write");
	while (getppid() == parent)
		sched_yield();
	show();
}

static void exec_rest(void)
{
	*--steps = "again";
	execv("/proc/self/exe", steps);
	require(0, "execv");
}

static void change_ids(void)
{
	require(!setresgid(21, 22, 0) && !setresuid(11, 12, 0), "setresuid");
}

static void files(void)
{
	int ends[2], file = open("some file", O_RDWR | O_CREAT | O_APPEND, 0600);
	require(write(file, "12345", 5) == 5, "write");
	here(file);
	require(!rename("some file", "renamed") && lseek(file, 2, SEEK_SET) == 2, "rename");
	here(file);
	close(file);
	here(file);
	require(!pipe(ends), "pipe");
	here(ends[0]);
	here(open("/proc/version", O_RDONLY));
	here(open("/", O_RDONLY));
	here(-1);

	int other = open("/dev/null", O_RDONLY);
	here(other);
	require(dup2(open("renamed", O_RDONLY), other) == other, "dup2");
	here(other);
	require(!unlink("renamed"), "unlink");
	here(other);
}

static long cpu_time(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Firings close together, after work and after sleep; each gets the CPU time just before it. */
static void *work_and_sleep(void *unused)
{
	for (int round = 0; round < 20; round++) {
		for (int i = 0; i < 1000; i++)
			here(cpu_time());
		for (long end = cpu_time() + 2000000; cpu_time() < end;)
			continue;
		here(cpu_time());
		usleep(5000);
	}
	here(cpu_time());
	return unused;
}

static void times(void)
{
	pthread_t worker;
	require(!pthread_create(&worker, NULL, work_and_sleep, NULL), "pthread_create");
	work_and_sleep(NULL);
	pthread_join(worker, NULL);
}

static void *fire_until_told(void *is_over)
{
	while (!__atomic_load_n((int *)is_over, __ATOMIC_RELAXED))
		here(0);
	return NULL;
}

static void busy(void)
{
	pthread_t workers[3];
	int is_over = 0;
	for (int i = 0; i < 3; i++)
		require(!pthread_create(&workers[i], NULL, fire_until_told, &is_over), "busy");
	puts("ready");
	while (getchar() != EOF)
		continue;
	__atomic_store_n(&is_over, 1, __ATOMIC_RELAXED);
	for (int i = 0; i < 3; i++)
		pthread_join(workers[i], NULL);
}

static void step(const char *name)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} known[] = { { "show", show },     { "thread", thread },  { "fork", go_on_in_child },
		      { "orphan", orphan }, { "exec", exec_rest }, { "setuid", change_ids },
		      { "files", files },   { "times", times },    { "busy", busy } };
	for (size_t i = 0; i < sizeof known / sizeof *known; i++)
		if (strcmp(known[i].name, name) == 0)
			known[i].run();
	if (strcmp(name, "setsid") == 0)
		require(setsid() > 0, "setsid");
}

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IONBF, 0);
	first_pid = getpid();
	for (steps = argv + 1; *steps;) {
		if (strcmp(*steps, "retitle") == 0) {
			char *end = strchr(argv[argc - 1], '\0') + 1;
			memset(argv[0], 't', end - argv[0] + 1);
			end[1] = '\0';
			show();
			break;
		}
		step(*steps++);
	}
	return 0;
}
