/* Fires the probes of probes.h, and prints what it can tell of being traced. */
#include <wchar.h>

#include "probes.h"

static int evaluated;

/* Only probes use these. */
static struct flags flags = { -2, 70000 };
static int count_evaluation(int number)
{
	evaluated++;
	return number;
}

static void fire_scalars(int8_t minus_one)
{
	DSCOPE_FIRE(demo, empty);
	DSCOPE_FIRE(demo, integers, minus_one, 200, minus_one, (uint16_t)minus_one, minus_one,
	            (uint32_t)minus_one, minus_one, UINT64_MAX, minus_one, NO_COLOUR, flags.small,
	            flags.wide);
	DSCOPE_FIRE(demo, reals, 1.5F, minus_one);
}

static void fire_pointers(void)
{
	/* Nothing but the tracer reads it. */
	char word[] = "local";
	DSCOPE_FIRE(demo, pointers, word, &flags, count_evaluation);
}

static void fire_texts(int number)
{
	DSCOPE_FIRE_IF_ENABLED(demo, two__texts, DSCOPE_FORMAT("<%d>", count_evaluation(number)),
	                       DSCOPE_FORMAT("%0999d", number), errno);
	/* The C locale has no such character, so vsnprintf sets errno. */
	DSCOPE_FIRE_IF_ENABLED(demo, two__texts, DSCOPE_FORMAT("plain"),
	                       DSCOPE_FORMAT("%lc", (wint_t)0x20ac), errno);
}

int main(int argc, char **argv)
{
	(void)argv;
	fire_scalars((int8_t)-argc);
	fire_pointers();
	errno = EDOM;
	fire_texts(argc);
	printf("errno %d, evaluated %d\n", errno, evaluated);
	in_header(1);
	int in_program = in_other(2);
	printf("enabled %d %d %d\n", in_program, in_library(3), DSCOPE_ENABLED(demo, never__fired));
	return 0;
}
