/* Calls leaf() from known places: three times from left(), by two calls, and twice from right().
 * With an argument N it first calls it once at each depth of recursion below N. */
#include <stdlib.h>

#define APART __attribute__((noinline, noipa))

static volatile int sink;

static APART void leaf(void (*function)(int), int number)
{
	sink = number + !function;
}

static APART void left(int times)
{
	leaf(left, 1);
	while (--times)
		leaf(left, 2);
	sink++;
}

static APART void right(int times)
{
	while (times--)
		leaf(right, 3);
	sink++;
}

static APART void descend(int depth)
{
	leaf(descend, 4);
	if (depth > 1)
		descend(depth - 1);
	sink++;
}

static APART __attribute__((noreturn)) void quit(void)
{
	exit(0);
}

/* Its call is its last instruction, so the return address lies outside it. */
static APART void give_up(void)
{
	quit();
}

int main(int argc, char **argv)
{
	if (argc > 1)
		descend((int)strtol(argv[1], NULL, 10));
	left(3);
	right(2);
	give_up();
}
