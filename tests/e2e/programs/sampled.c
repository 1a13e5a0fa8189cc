/* Spends its time in known places, and prints the CPU time of each in microseconds. The places
 * make their own system calls, so that a PC alone tells them apart.
 * Usage: sampled MODE MILLISECONDS */
#include <dscope/probe.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common.h"

#define INLINE static inline __attribute__((always_inline))

enum place {
	FIRST,
	SECOND,
	THIRD,
	IN_KERNEL,
	NAP,
	PLACES
};

static const char *const names[PLACES] = { "first", "second", "third", "in_kernel", "nap" };
static int64_t *spent, budget;

INLINE long call(long number, long a, long b, long c)
{
	__asm__ volatile("syscall"
	                 : "+a"(number)
	                 : "D"(a), "S"(b), "d"(c)
	                 : "rcx", "r11", "memory");
	return number;
}

INLINE int64_t microseconds(clockid_t clock)
{
	struct timespec now = { 0 };
	call(SYS_clock_gettime, clock, (long)&now, 0);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

INLINE int64_t cpu_time(void)
{
	return microseconds(CLOCK_THREAD_CPUTIME_ID);
}

INLINE void charge(enum place place, int64_t since)
{
	__atomic_add_fetch(&spent[place], cpu_time() - since, __ATOMIC_RELAXED);
}

INLINE void spin(enum place place, clockid_t clock, int64_t length)
{
	int64_t began = cpu_time(), end = microseconds(clock) + length;
	while (microseconds(clock) < end)
		for (int i = 0; i < 20000; i++)
			__asm__ volatile("" : : "a"(0x5a3b1ed));
	charge(place, began);
}

PROBED void first(clockid_t clock, int64_t length)
{
	spin(FIRST, clock, length);
}

PROBED void second(clockid_t clock, int64_t length)
{
	spin(SECOND, clock, length);
}

PROBED void third(clockid_t clock, int64_t length)
{
	spin(THIRD, clock, length);
}

PROBED void in_kernel(int zeros, size_t size)
{
	static char bytes[64 << 20];
	int64_t began = cpu_time();
	if (call(SYS_read, zeros, (long)bytes, (long)size) != (long)size)
		abort();
	charge(IN_KERNEL, began);
}

PROBED void nap(int64_t length)
{
	int64_t began = cpu_time();
	const struct timespec time = { length / 1000000, length % 1000000 * 1000 };
	if (call(SYS_nanosleep, (long)&time, 0, 0))
		abort();
	charge(NAP, began);
}

PROBED void *idle(void *unused)
{
	call(SYS_pause, 0, 0, 0);
	abort();
}

static int has_budget(void)
{
	int64_t total = 0;
	for (int place = 0; place < PLACES; place++)
		total += __atomic_load_n(&spent[place], __ATOMIC_RELAXED);
	return total < budget;
}

#define CPU CLOCK_THREAD_CPUTIME_ID

static void *split(void *unused)
{
	while (has_budget()) {
		first(CPU, 6000);
		second(CPU, 3000);
		third(CPU, 1000);
	}
	return NULL;
}

static pthread_t start(void *(*work)(void *))
{
	pthread_t thread;
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 16);
	if (pthread_create(&thread, &small, work, NULL))
		abort();
	return thread;
}

/* More threads than CPUs. */
static void contend(void)
{
	pthread_t threads[8];
	for (int i = 0; i < 8; i++)
		threads[i] = start(split);
	for (int i = 0; i < 8; i++)
		pthread_join(threads[i], NULL);
}

PROBED void doze(void)
{
	int zeros = open("/dev/zero", O_RDONLY);
	while (has_budget()) {
		first(CPU, 400);
		nap(500);
		in_kernel(zeros, 8 << 20);
	}
}

/* In step with the wall clock, at 1,000 Hz. */
static void beat(void)
{
	while (has_budget()) {
		int64_t phase = microseconds(CLOCK_MONOTONIC) % 1000;
		(phase < 500 ? first : second)(CLOCK_MONOTONIC, 500 - phase % 500);
	}
}

static void *briefly(void *unused)
{
	second(CPU, 700);
	return NULL;
}

static void come_and_go(void)
{
	while (has_budget()) {
		pthread_join(start(briefly), NULL);
		if (fork() == 0) {
			third(CPU, 700);
			_exit(0);
		}
		wait(NULL);
		first(CPU, 700);
	}
}

static void *late(void *unused)
{
	nap(600000);
	return split(NULL);
}

static void crowd(void)
{
	pthread_t worker = start(late);
	for (int i = 0; i < 1000; i++)
		start(idle);
	pthread_join(worker, NULL);
}

/* For as long on the wall clock: one thread never wakes, and the other often. */
static void linger(void)
{
	start(idle);
	for (int64_t end = microseconds(CLOCK_MONOTONIC) + budget;
	     microseconds(CLOCK_MONOTONIC) < end;) {
		first(CLOCK_MONOTONIC, 5000);
		nap(15000);
	}
}

PROBED long probed(long number)
{
	for (int i = 0; i < 1000; i++)
		__asm__ volatile("" : "+r"(number));
	return number + 1;
}

PROBED void call_often(void)
{
	long calls = 0;
	dscope_tag_set("calling");
	while (cpu_time() < budget)
		for (int i = 0; i < 1000; i++)
			calls = probed(calls);
	printf("calls %ld\npid %d\ntotal %ld\n", calls, getpid(), cpu_time());
}

static void split_alone(void)
{
	split(NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = { { "split", split_alone }, { "contend", contend },   { "doze", doze },
		      { "beat", beat },         { "brief", come_and_go }, { "crowd", crowd },
		      { "linger", linger },     { "calls", call_often } };
	spent = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	budget = number_argument(argc, argv, 2, 1000) * 1000;
	for (size_t i = 0; i < sizeof modes / sizeof *modes; i++)
		if (strcmp(argv[1], modes[i].name) == 0)
			modes[i].run();
	for (int place = 0; place < PLACES; place++)
		printf("%s %ld\n", names[place], spent[place]);
	return 0;
}
