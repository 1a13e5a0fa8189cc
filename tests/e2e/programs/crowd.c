/*
 * Starts workers as its input says, and answers each line with "done STEP". Workers are numbered
 * from 1 on. Each fires `begin`, waits until its whole group has, and fires `finish`.
 *
 *   threads N, processes N    a group that waits
 *   release                   lets that group finish, and waits for it
 *   churn N                   short threads, a few at a time
 */
#include <string.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

enum {
	GROUP_MAX = 4096,
	CHURN_GROUP = 4,
	STACK_SIZE = 65536
};

static pthread_barrier_t *barrier;
static pthread_t threads[GROUP_MAX];
static long thread_count, process_count, last_number;

static void *work(void *number)
{
	DTRACE_PROBE1(crowd, begin, number);
	if (barrier) {
		pthread_barrier_wait(barrier);
		pthread_barrier_wait(barrier);
	}
	DTRACE_PROBE1(crowd, finish, number);
	return NULL;
}

static void make_barrier(long workers)
{
	pthread_barrierattr_t shared;
	barrier = mmap(NULL, sizeof *barrier, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
	               -1, 0);
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	require(!pthread_barrier_init(barrier, &shared, workers + 1), "pthread_barrier_init");
}

static void start_threads(long count)
{
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_SIZE);
	require(count <= GROUP_MAX, "too many threads");
	for (; thread_count < count; thread_count++)
		require(!pthread_create(&threads[thread_count], &small, work,
		                        (void *)++last_number),
		        "pthread_create");
}

static void start_processes(long count)
{
	for (; process_count < count; process_count++) {
		last_number++;
		pid_t child = fork();
		require(child >= 0, "fork");
		if (!child)
			_exit(work((void *)last_number) != NULL);
	}
}

static void release(void)
{
	if (barrier)
		pthread_barrier_wait(barrier);
	while (thread_count)
		require(!pthread_join(threads[--thread_count], NULL), "pthread_join");
	for (int status = 0; process_count; process_count--)
		require(wait(&status) > 0 && status == 0, "a child succeeds");
	barrier = NULL;
}

static void obey(const char *line)
{
	long count = strtol(line + strcspn(line, " "), NULL, 10);
	if (strstr(line, "release")) {
		release();
	} else if (strstr(line, "churn")) {
		for (; count > 0; count -= CHURN_GROUP) {
			start_threads(count < CHURN_GROUP ? count : CHURN_GROUP);
			release();
		}
	} else {
		make_barrier(count);
		(strstr(line, "threads") ? start_threads : start_processes)(count);
		pthread_barrier_wait(barrier);
	}
}

int main(void)
{
	char line[64];
	setlinebuf(stdout);
	printf("ready %d\n", getpid());
	for (int step = 1; fgets(line, sizeof line, stdin); step++) {
		obey(line);
		printf("done %d\n", step);
	}
	release();
	return 0;
}
