/* A shared library that does one of everything in its constructor and in plugin_work. */
#include <sys/sdt.h>
#include <sys/syscall.h>

#include "common.h"

PROBED long plugin_work(long n)
{
	long result = SYS_getppid;
	DTRACE_PROBE1(plugin, working, n);
	__asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11", "memory");
	return n + (result > 0);
}

__attribute__((constructor)) static void plugin_start(void)
{
	KEEP(plugin_work(0));
}
