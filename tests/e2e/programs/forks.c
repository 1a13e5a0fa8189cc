/* Usage: forks [vfork]. Works 10 times; then each of three children works 100 times. */
#include <string.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

PROBED void work(long times)
{
	for (long i = 0; i < times; i++) {
		DTRACE_PROBE(family, step);
		getppid();
	}
}

static pid_t fork_worker(int status)
{
	pid_t child = fork();
	if (child == 0) {
		work(100);
		_exit(status);
	}
	return child;
}

static pid_t vfork_idler(int status)
{
	pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork): under test */
	if (child == 0)
		_exit(status);
	return child;
}

int main(int argc, char **argv)
{
	int use_vfork = argc > 1 && strcmp(argv[1], "vfork") == 0;
	work(10);
	for (int i = 1; i <= 3; i++) {
		int status = 0;
		pid_t child = use_vfork ? vfork_idler(i) : fork_worker(i);
		require(child > 0 && waitpid(child, &status, 0) == child, "waitpid");
		printf("status %#x\n", status);
	}
	return 0;
}
