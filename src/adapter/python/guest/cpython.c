#include "adapter/python/guest/cpython.h"

FOR_TRACER struct python_settings settings;

/* The tracer half refuses versions that have no row. */
const struct layout layouts[] = {
	[9 - FIRST_MINOR] = { 104, 112, 48, 36, 32, 104, 44, 64 },
	[10 - FIRST_MINOR] = { 104, 112, 48, 36, 32, 96, 44, 64 },
	[11 - FIRST_MINOR] = { 112, 120, 48, 48, 32, 56, 44, 72 },
	[12 - FIRST_MINOR] = { 112, 120, 40 },
	[13 - FIRST_MINOR] = { 112, 120, 40 },
	[14 - FIRST_MINOR] = { 112, 120, 40 },
};
