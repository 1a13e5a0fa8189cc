/* fibers ROUNDS: two threads take turns at fibers with small stacks, which are suspended within a
 * probed function. */
#include <semaphore.h>
#include <sys/mman.h>

#include "bystander.h"

enum {
	FIBERS = 4,
	PAGE = 4096,
	/* Less than a firing uses. */
	STACK_ROOM = 768
};

static ucontext_t fibers[FIBERS], scheduler;
static long sums[FIBERS], rounds;
static sem_t turns[2];
static bool is_over;

PROBED long suspend(int fiber, long value)
{
	swapcontext(&fibers[fiber], &scheduler);
	return value + fiber;
}

static void run_fiber(int fiber)
{
	for (long value = 0;; value++)
		sums[fiber] += suspend(fiber, value);
}

static void *schedule(void *argument)
{
	static long round;
	long own = (long)argument;
	while (!sem_wait(&turns[own]) && !is_over && goes_on(round, rounds)) {
		for (int i = 0; i < FIBERS; i++) {
			swapcontext(&scheduler, &fibers[i]);
			require(sums[i] == round * (round - 1) / 2 + round * i, "a fiber's sum");
		}
		round++;
		sem_post(&turns[!own]);
	}
	is_over = true;
	sem_post(&turns[!own]);
	return NULL;
}

static void create_fiber(int fiber)
{
	char *pages = mmap(NULL, (size_t)2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(!mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE), "mprotect");
	getcontext(&fibers[fiber]);
	fibers[fiber].uc_stack = (stack_t){ .ss_sp = pages + PAGE, .ss_size = STACK_ROOM };
	makecontext(&fibers[fiber], (void (*)(void))run_fiber, 1, fiber);
}

int main(int argc, char **argv)
{
	rounds = number_argument(argc, argv, 1, 0);
	for (int i = 0; i < FIBERS; i++)
		create_fiber(i);
	sem_init(&turns[0], 0, 1);
	sem_init(&turns[1], 0, 0);
	threads_run(2, schedule);
	printf("%ld\n", sums[FIBERS - 1]);
	return 0;
}
