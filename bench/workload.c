/*
 * Usage: workload LOOP COUNT THREADS [TURNS]
 * Runs a loop of COUNT rounds on each thread, and prints when that began, the nanoseconds until all
 * were done, and how often the hand-written trampoline ran.
 *
 * With TURNS, the loop takes that many turns with its twin, which does the same where no probe is.
 * Both times of each turn are printed.
 */
#include <dscope/probe.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <time.h>
#include <unistd.h>

#define MAX_THREADS 8
#define MAX_TURNS 1000
/* For loops that differ by less than a straddled cache line would cost. */
#define ALIGNED __attribute__((aligned(64)))

DSCOPE_DECLARE_PROBE(bench, bare, long);
DSCOPE_DECLARE_PROBE(bench, guarded, const char *);

long work(long number);
long work_twin(long number);
long work_counted(long number);
extern const char getppid_code[], getppid_code_end[];
__thread long trampoline_count;

/* Sixteen bytes each, with the terminator. */
static const char names[8][16] = { "first_long_name", "other_long_name", "third_long_name",
	                           "another_one_yet", "fifth_long_name", "sixth_long_name",
	                           "the_seventh_one", "final_long_name" };

ALIGNED static void call_function(long count)
{
	for (long i = 0; i < count; i++)
		work(i);
}

ALIGNED static void call_twin(long count)
{
	for (long i = 0; i < count; i++)
		work_twin(i);
}

ALIGNED static void call_and_fire(long count)
{
	for (long i = 0; i < count; i++) {
		work(i);
		DSCOPE_FIRE(bench, bare, i);
	}
}

ALIGNED static void call_and_fire_if_enabled(long count)
{
	for (long i = 0; i < count; i++) {
		work(i);
		DSCOPE_FIRE_IF_ENABLED(bench, guarded, DSCOPE_FORMAT("<0.%ld.0>", i));
	}
}

ALIGNED static void call_trampoline(long count)
{
	for (long i = 0; i < count; i++)
		work_counted(i);
}

ALIGNED static void pass_probe(long count)
{
	for (long i = 0; i < count; i++)
		DTRACE_PROBE2(bench, hit, i, names[i & 7]);
}

ALIGNED static void pass_twin(long count)
{
	for (long i = 0; i < count; i++)
		DTRACE_PROBE2(bench, twin, i, names[i & 7]);
}

/* With its callers and the C library's, a probe at the end of this is 16 frames deep. */
#define DESCENTS 11

/* NOLINTNEXTLINE(misc-no-recursion) */
__attribute__((noinline)) static long descend(long levels, long count)
{
	if (levels > 1)
		return work(descend(levels - 1, count)) + count;
	for (long i = 0; i < count; i++)
		DTRACE_PROBE(bench, deep);
	return 0;
}

static void pass_deep_probe(long count)
{
	descend(DESCENTS, count);
}

__attribute__((noipa)) static void call_often(pid_t (*function)(void), long count)
{
	for (long i = 0; i < count; i++)
		function();
}

static void call_system(long count)
{
	call_often(getppid, count);
}

/* dscope sees no system call of code that is in no file. */
static void call_system_unseen(long count)
{
	static __thread void *copy;
	if (!copy) {
		size_t size = (uintptr_t)getppid_code_end - (uintptr_t)getppid_code;
		copy = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (copy == MAP_FAILED ||
		    mprotect(memcpy(copy, getppid_code, size), size, PROT_READ | PROT_EXEC) < 0)
			abort();
	}
	call_often((pid_t(*)(void))copy, count);
}

static const struct loop {
	const char *name;
	void (*run)(long count);
	void (*twin)(long count);
} loops[] = {
	{ "function", call_function, call_twin },
	{ "trampoline", call_trampoline, call_twin },
	{ "usdt", pass_probe, pass_twin },
	{ "syscall", call_system, call_system_unseen },
	{ "bare", call_and_fire, call_function },
	{ "guarded", call_and_fire_if_enabled, call_function },
	{ "deep", pass_deep_probe, pass_twin },
};

static const struct loop *loop;
static long rounds, threads, turns;
/* When each loop began, and when the last one ended. */
static long moments[2 * MAX_TURNS + 1];

static long now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* Spins, since waking a thread takes as long as a turn. The last to come notes the time. */
static void meet(long meeting)
{
	static atomic_long arrivals, meetings_over;
	if (++arrivals == (meeting + 1) * threads) {
		moments[meeting] = now();
		meetings_over++;
	}
	while (meetings_over <= meeting)
		continue;
}

__attribute__((noinline)) static void *run_worker(void *unused)
{
	meet(0);
	for (long i = 0; i < (turns ? 2 * turns : 1); i++) {
		(i % 2 ? loop->twin : loop->run)(rounds);
		meet(i + 1);
	}
	return unused;
}

static const struct loop *find_loop(const char *name)
{
	for (size_t i = 0; i < sizeof loops / sizeof *loops; i++)
		if (strcmp(name, loops[i].name) == 0)
			return &loops[i];
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc == 4 || argc == 5) {
		loop = find_loop(argv[1]);
		rounds = strtol(argv[2], NULL, 10);
		threads = strtol(argv[3], NULL, 10);
		turns = argc == 5 ? strtol(argv[4], NULL, 10) : 0;
	}
	if (!loop || threads < 1 || threads > MAX_THREADS || turns < 0 || turns > MAX_TURNS) {
		fprintf(stderr,
		        "usage: workload function|trampoline|usdt|syscall|bare|guarded|deep "
		        "COUNT THREADS [TURNS]\n");
		return 2;
	}

	pthread_t others[MAX_THREADS];
	long started = 0;
	for (; started < threads - 1; started++)
		if (pthread_create(&others[started], NULL, run_worker, NULL))
			abort();
	run_worker(NULL);
	while (started > 0)
		pthread_join(others[--started], NULL);

	for (const long *turn = moments; turn < moments + 2 * turns; turn += 2)
		printf("turn %ld %ld\n", turn[1] - turn[0], turn[2] - turn[1]);
	printf("began at %ld, loop took %ld ns, trampoline ran %ld times\n", moments[0],
	       moments[turns ? 2 * turns : 1] - moments[0], trampoline_count);
	return 0;
}
