/* What the programs that the tests trace share. */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* A function that is really called, under its own name, at any level of optimisation. */
#ifdef __clang__
#define PROBED __attribute__((noinline))
#else
#define PROBED __attribute__((noipa))
#endif

/* Makes the compiler believe that a value is needed. */
#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

#define MAX_THREADS 64

static inline void require(int condition, const char *what)
{
	if (condition)
		return;
	fprintf(stderr, "failed: %s\n", what);
	exit(1);
}

static inline long number_argument(int argc, char **argv, int index, long otherwise)
{
	return index < argc ? strtol(argv[index], NULL, 0) : otherwise;
}

struct threads {
	pthread_t ids[MAX_THREADS];
	long count;
};

/* Each thread's argument is its index. */
static inline void threads_start(struct threads *threads, long count, void *(*run)(void *))
{
	require(count <= MAX_THREADS, "too many threads");
	threads->count = count;
	for (long i = 0; i < count; i++)
		require(!pthread_create(&threads->ids[i], NULL, run, (void *)i), "pthread_create");
}

/* Returns the sum of the threads' results. */
static inline long threads_join(const struct threads *threads)
{
	long sum = 0;
	for (long i = 0; i < threads->count; i++) {
		void *result = NULL;
		require(!pthread_join(threads->ids[i], &result), "pthread_join");
		sum += (long)result;
	}
	return sum;
}

static inline long threads_run(long count, void *(*run)(void *))
{
	struct threads threads;
	threads_start(&threads, count, run);
	return threads_join(&threads);
}
