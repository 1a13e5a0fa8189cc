/*
 * A library to preload into dscope. It kills the process that makes the FUSE_LENGTH'th call of
 * ptrace or pwrite, which only the supervisor makes, just after that call.
 */
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static long burn(long result)
{
	static long calls;
	const char *length = getenv("FUSE_LENGTH");
	if (length && ++calls == strtol(length, NULL, 10))
		kill(getpid(), SIGKILL);
	return result;
}

/* The system call differs from the C library's function only in the requests that peek. */
long ptrace(int request, pid_t tid, void *address, void *data)
{
	return burn(syscall(SYS_ptrace, request, tid, address, data));
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
	return burn(syscall(SYS_pwrite64, fd, bytes, size, offset));
}
