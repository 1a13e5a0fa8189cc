/* Reaches leaf() by known paths: 60 times from parse, 30 from render, 9 from render by way of odd,
 * and once from main. With an argument N, it takes each of 2^N paths once instead. */
#include "common.h"

PROBED static void leaf(long weight, const char *owner)
{
	KEEP(weight);
	KEEP(owner);
}

/* Tests give it other names. */
PROBED static void odd(void)
{
	leaf(1, "odd");
	KEEP(0);
}

PROBED static void parse(void)
{
	for (int i = 0; i < 60; i++)
		leaf(2, "parser");
	KEEP(0);
}

PROBED static void render(void)
{
	for (int i = 0; i < 30; i++)
		leaf(10, "renderer");
	for (int i = 0; i < 9; i++)
		odd();
	KEEP(0);
}

static void branch(long levels);

PROBED static void left(long levels)
{
	branch(levels);
	KEEP(0);
}

PROBED static void right(long levels)
{
	branch(levels);
	KEEP(1);
}

PROBED static void branch(long levels)
{
	if (levels) {
		left(levels - 1);
		right(levels - 1);
	} else {
		leaf(1, "tree");
	}
	KEEP(0);
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		branch(number_argument(argc, argv, 1, 0));
	} else {
		parse();
		render();
		leaf(-5, "main");
	}
	puts("done");
	return 0;
}
