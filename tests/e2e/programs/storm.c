/*
 * Usage: storm PLUGIN ACTIVITY... Runs one thread for each activity that is named. Each does the
 * same lap over and over, and checks its results and its signal mask. The main thread prints
 * "ready", and answers each byte of its input with one line:
 *
 *   l  waits until every activity has done a whole further lap
 *   c  calls `counted`, and fires storm:::counted if that is enabled, 1,000 times
 *   p  parks the activities, and prints what a tracer might have left in them
 *   g  lets them go on
 */
#define _SDT_HAS_SEMAPHORES 1
#include <asm/prctl.h>
#include <dlfcn.h>
#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

enum {
	STEPS = 500,
	CHILD_STATUS = 42,
	PAUSE_US = 1000
};

volatile unsigned short storm_step_semaphore __attribute__((section(".probes")));
volatile unsigned short storm_counted_semaphore __attribute__((section(".probes")));

static char **arguments;
static unsigned long right_sum;
static atomic_long laps[MAX_THREADS], threads_with_gs;
static atomic_bool parking, stopping;
static pthread_barrier_t car_park;
static struct threads threads;
static sem_t signal_taken[NSIG];
static atomic_int signals_taken[NSIG];

/* Short instructions, so that a thread often stands in the middle of a patch. */
PROBED unsigned long step(unsigned long sum, unsigned long n)
{
	if (storm_step_semaphore)
		DTRACE_PROBE2(storm, step, n, "step");
	return (sum ^ n) * 31 + (sum >> 7);
}

PROBED double halve(double value)
{
	return value / 2;
}

PROBED void counted(long n)
{
	if (storm_counted_semaphore)
		DTRACE_PROBE1(storm, counted, n);
}

static unsigned long sum_steps(void)
{
	unsigned long sum = 1;
	for (unsigned long n = 0; n < STEPS; n++)
		sum = step(sum, n) + (unsigned long)halve((double)n);
	return sum;
}

static void compute(void)
{
	errno = EDOM;
	require(sum_steps() == right_sum && errno == EDOM, "a sum is right");
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	(void)context;
	require(info->si_value.sival_int == signals_taken[number]++, "each signal comes once");
	require(sum_steps() == right_sum, "a handler's sum is right");
	sem_post(&signal_taken[number]);
}

/* To the first activity, which must not mind. */
static void send_and_wait(int number)
{
	require(!pthread_sigqueue(threads.ids[0], number, (union sigval){ signals_taken[number] }),
	        "pthread_sigqueue");
	require(!sem_wait(&signal_taken[number]), "a wait is not interrupted");
}

static void send_signal(void)
{
	send_and_wait(SIGUSR1);
}

static void send_realtime(void)
{
	send_and_wait(SIGRTMIN);
}

static void catch_signal(int number)
{
	const struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO };
	sem_init(&signal_taken[number], 0, 0);
	sigaction(number, &action, NULL);
}

static void *live_briefly(void *index)
{
	compute();
	return (char *)index + 1;
}

static void make_threads(void)
{
	require(threads_run(2, live_briefly) == 3, "threads give their results");
}

static void reap(pid_t child)
{
	int status = 0;
	require(child > 0 && waitpid(child, &status, 0) == child, "waitpid");
	require(status == W_EXITCODE(CHILD_STATUS, 0), "a child ends well");
}

static int child_status(void)
{
	return sum_steps() == right_sum ? CHILD_STATUS : 1;
}

static void fork_child(void)
{
	pid_t child = fork();
	if (child == 0)
		_exit(child_status());
	reap(child);
}

static void vfork_child(void)
{
	/* NOLINTBEGIN(clang-analyzer-*fork): a child that fires probes is the point */
	pid_t child = vfork();
	if (child == 0)
		_exit(child_status());
	/* NOLINTEND(clang-analyzer-*fork) */
	reap(child);
}

static void spawn_child(void)
{
	pid_t child = 0;
	char *argv[] = { arguments[0], NULL };
	require(!posix_spawn(&child, argv[0], NULL, NULL, argv, environ), "posix_spawn");
	reap(child);
}

static void make_calls(void)
{
	int ends[2];
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(page != MAP_FAILED && !pipe(ends), "mmap and pipe");
	require(write(ends[1], "storm", 6) == 6 && read(ends[0], page, 4096) == 6 &&
	                !strcmp(page, "storm"),
	        "a pipe passes its bytes");
	require(write(ends[0], "", 1) == -1 && errno == EBADF, "errno is right");
	require(!close(ends[0]) && !close(ends[1]) && !munmap(page, 4096), "close and munmap");
}

static void load_plugin(void)
{
	void *plugin = dlopen(arguments[1], RTLD_NOW);
	require(plugin != NULL, "dlopen");
	long (*work)(long) = (long (*)(long))dlsym(plugin, "plugin_work");
	require(work(7) == 8 && !dlclose(plugin), "the plugin works");
}

static const struct activity {
	const char *name;
	void (*lap)(void);
} activities[] = {
	{ "compute", compute },    { "signal", send_signal }, { "thread", make_threads },
	{ "fork", fork_child },    { "vfork", vfork_child },  { "spawn", spawn_child },
	{ "syscall", make_calls }, { "dlopen", load_plugin }, { "realtime", send_realtime },
};

static const struct activity *find_activity(const char *name)
{
	for (size_t i = 0; i < sizeof activities / sizeof *activities; i++)
		if (!strcmp(activities[i].name, name))
			return &activities[i];
	abort();
}

static void note_gs(void)
{
	unsigned long base = 0;
	require(!syscall(SYS_arch_prctl, ARCH_GET_GS, &base), "arch_prctl");
	threads_with_gs += base != 0;
}

static void check_mask(void)
{
	sigset_t mask;
	require(!pthread_sigmask(SIG_BLOCK, NULL, &mask), "pthread_sigmask");
	for (int number = 1; number <= SIGRTMAX; number++)
		require(sigismember(&mask, number) == (number == SIGUSR2), "the mask is as it was");
}

static void *run_activity(void *index)
{
	const struct activity *activity = find_activity(arguments[2 + (long)index]);
	pthread_barrier_wait(&car_park);
	while (!stopping) {
		activity->lap();
		check_mask();
		laps[(long)index]++;
		if (activity->lap != compute)
			require(!usleep(PAUSE_US), "a sleep is not interrupted");
		if (parking) {
			note_gs();
			pthread_barrier_wait(&car_park);
			pthread_barrier_wait(&car_park);
		}
	}
	/* Signals may still be on their way here. */
	pthread_barrier_wait(&car_park);
	return NULL;
}

static void await_laps(void)
{
	long before[MAX_THREADS];
	for (long i = 0; i < MAX_THREADS; i++)
		before[i] = laps[i];
	for (long i = 0; i < threads.count; i++)
		while (laps[i] < before[i] + 2)
			usleep(PAUSE_US);
}

static void obey(char order)
{
	check_mask();
	if (order == 'l')
		await_laps();
	for (long n = 0; order == 'c' && n < 1000; n++)
		counted(n);
	if (order == 'p') {
		threads_with_gs = 0;
		note_gs();
		parking = 1;
		pthread_barrier_wait(&car_park);
		parking = 0;
		printf("gs %ld semaphores %d %d ", threads_with_gs, storm_step_semaphore,
		       storm_counted_semaphore);
	}
	if (order == 'g')
		pthread_barrier_wait(&car_park);
	puts("done");
}

int main(int argc, char **argv)
{
	if (argc == 1)
		return CHILD_STATUS;
	arguments = argv;
	right_sum = sum_steps();
	sigset_t mask;
	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR2);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	catch_signal(SIGUSR1);
	catch_signal(SIGRTMIN);
	setvbuf(stdout, NULL, _IOLBF, 0);
	pthread_barrier_init(&car_park, NULL, argc - 1);
	threads_start(&threads, argc - 2, run_activity);
	pthread_barrier_wait(&car_park);
	puts("ready");

	char order = 0;
	ssize_t got = 0;
	while ((got = read(0, &order, 1)) == 1)
		obey(order);
	require(got == 0, "the input ends");
	stopping = 1;
	pthread_barrier_wait(&car_park);
	threads_join(&threads);
	puts("finished");
	return 0;
}
