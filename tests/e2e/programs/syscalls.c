/* System calls with known arguments and results, through libc and from its own code. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common.h"

PROBED long own_getpgid(long pid)
{
	long result = SYS_getpgid;
	__asm__ volatile("syscall" : "+a"(result) : "D"(pid) : "rcx", "r11", "memory");
	return result;
}

int main(void)
{
	require(write(1, "hello\n", 6) == 6, "write");
	require(chdir("/no/such/directory") < 0 && errno == ENOENT, "chdir");
	require(syscall(SYS_fchdir, 999) < 0 && errno == EBADF, "fchdir");
	require(own_getpgid(0x7fffffff) == -ESRCH, "getpgid");

	void *wanted = (void *)0x123450000;
	void *got = mmap(wanted, 12288, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, 77, 8192);
	require(got == wanted, "mmap");

	for (int i = 0; i < 1000; i++)
		getppid();
	require(errno == EBADF, "errno is left alone");
	puts("done");
	return 0;
}
