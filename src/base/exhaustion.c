/* Alone in its file, so that the linker leaves it out where another definition is given. */
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"

void alloc_exhausted(void)
{
	fputs("dscope: out of memory\n", stderr);
	_exit(1);
}
