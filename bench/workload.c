/*
 * Usage: workload LOOP COUNT THREADS
 * Runs a loop of COUNT rounds on each thread. Prints the nanoseconds that the slowest thread took,
 * and how often the hand-written trampoline ran.
 */
#include <dscope/probe.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <time.h>
#include <unistd.h>

#define MAX_THREADS 8
/* For loops that differ by less than a straddled cache line would cost. */
#define ALIGNED __attribute__((aligned(64)))

DSCOPE_DECLARE_PROBE(bench, bare, long);
DSCOPE_DECLARE_PROBE(bench, guarded, const char *);

long work(long number);
long work_counted(long number);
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

static void call_trampoline(long count)
{
	for (long i = 0; i < count; i++)
		work_counted(i);
}

static void pass_probe(long count)
{
	for (long i = 0; i < count; i++)
		DTRACE_PROBE2(bench, hit, i, names[i & 7]);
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

static void call_system(long count)
{
	for (long i = 0; i < count; i++)
		getppid();
}

static const struct loop {
	const char *name;
	void (*run)(long count);
} loops[] = {
	{ "function", call_function }, { "trampoline", call_trampoline },
	{ "usdt", pass_probe },        { "syscall", call_system },
	{ "bare", call_and_fire },     { "guarded", call_and_fire_if_enabled },
	{ "deep", pass_deep_probe },
};

struct worker {
	pthread_t thread;
	pthread_barrier_t *start;
	const struct loop *loop;
	long count, elapsed;
};

static long now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void *run_worker(void *argument)
{
	struct worker *worker = argument;
	pthread_barrier_wait(worker->start);
	long start = now();
	worker->loop->run(worker->count);
	worker->elapsed = now() - start;
	return NULL;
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
	const struct loop *loop = argc == 4 ? find_loop(argv[1]) : NULL;
	long threads = loop ? strtol(argv[3], NULL, 10) : 0;
	if (threads < 1 || threads > MAX_THREADS) {
		fprintf(stderr,
		        "usage: workload function|trampoline|usdt|syscall|bare|guarded|deep "
		        "COUNT THREADS\n");
		return 2;
	}

	pthread_barrier_t start;
	pthread_barrier_init(&start, NULL, threads);
	struct worker workers[MAX_THREADS];
	for (long i = 0; i < threads; i++) {
		workers[i] = (struct worker){ .start = &start, .loop = loop };
		workers[i].count = strtol(argv[2], NULL, 10);
		if (i > 0 && pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]))
			abort();
	}
	run_worker(&workers[0]);

	long slowest = workers[0].elapsed;
	for (long i = 1; i < threads; i++) {
		pthread_join(workers[i].thread, NULL);
		if (workers[i].elapsed > slowest)
			slowest = workers[i].elapsed;
	}
	printf("loop took %ld ns, trampoline ran %ld times\n", slowest, trampoline_count);
	return 0;
}
