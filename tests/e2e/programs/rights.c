/*
 * Usage: rights [HOW PROGRAM]. Prints "ready", its effective user, group and capabilities, and
 * waits for the end of its input. With HOW, it runs PROGRAM that way between two calls of step().
 */
#include <fcntl.h>
#include <linux/capability.h>
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

PROBED void step(void)
{
	KEEP(getpid());
}

static int show_rights(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct capabilities[2] = { 0 };
	char byte = 0;
	require(syscall(SYS_capget, &header, capabilities) == 0, "capget");
	printf("ready %d %d %x\n", geteuid(), getegid(), capabilities[0].effective);
	fflush(stdout);
	return (int)read(0, &byte, 1);
}

static pid_t start(const char *how, char **command)
{
	pid_t child = 0;
	if (strcmp(how, "spawn") == 0) {
		require(posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0,
		        "spawn");
	} else if ((child = fork()) == 0) {
		if (strcmp(how, "descriptor") == 0)
			fexecve(open(command[0], O_PATH), command, environ);
		else
			execv(command[0], command);
		_exit(1);
	}
	return child;
}

int main(int argc, char **argv)
{
	int status = 0;
	if (argc < 3)
		return show_rights();
	step();
	require(waitpid(start(argv[1], argv + 2), &status, 0) > 0 && status == 0, "the child");
	step();
	return 0;
}
