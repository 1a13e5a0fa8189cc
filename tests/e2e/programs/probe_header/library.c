#include "probes.h"

int in_library(int number)
{
	DSCOPE_FIRE_IF_ENABLED(demo, shared, number);
	return DSCOPE_ENABLED(demo, shared);
}
