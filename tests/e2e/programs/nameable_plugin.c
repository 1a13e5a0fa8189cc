/* A library that calls back from a local function, whose name is LOCAL. With BULK, its tables are
 * larger than dscope copies. */
#include "common.h"

#ifndef LOCAL
#define LOCAL first
#endif

#ifdef BULK
__asm__(".section .note.bulk, \"\", @note\n .skip 2 << 20\n .text");
#endif

PROBED static void LOCAL(void (*callee)(void))
{
	callee();
	KEEP(callee);
}

void enter(void (*callee)(void))
{
	LOCAL(callee);
	KEEP(callee);
}
