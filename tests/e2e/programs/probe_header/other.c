#include "probes.h"

/* For --gc-sections to remove. */
void unreachable(int number);
void unreachable(int number)
{
	DSCOPE_FIRE(demo, shared, number);
}

int in_other(int number)
{
	in_header(number);
	return DSCOPE_ENABLED(demo, shared);
}
