#include "target/launch.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "target/procfs.h"

enum {
	STATUS_NOT_RUN = 127,
	DIVERT_OUTPUT = 0 /* sent before the tracer's pid */
};

static int send_number(int channel, int number)
{
	return send(channel, &number, sizeof number, MSG_NOSIGNAL) == sizeof number ? 0 : -1;
}

static int receive_number(int channel, int *number, int flags)
{
	return TEMP_FAILURE_RETRY(recv(channel, number, sizeof *number, flags)) == sizeof *number
	               ? 0
	               : -1;
}

/* Each message is NAME=value with its NUL, and an empty one ends them. */
static int receive_environment(int channel)
{
	for (;;) {
		ssize_t size = TEMP_FAILURE_RETRY(recv(channel, NULL, 0, MSG_PEEK | MSG_TRUNC));
		if (size <= 0)
			return -1;
		char *setting = xcalloc((size_t)size, 1);
		if (TEMP_FAILURE_RETRY(recv(channel, setting, (size_t)size, 0)) == size &&
		    *setting) {
			putenv(setting);
			continue;
		}
		free(setting);
		return 0;
	}
}

static int receive_tracer(int channel)
{
	for (int number; receive_number(channel, &number, 0) == 0;) {
		if (number != DIVERT_OUTPUT)
			return number;
		if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
			close(STDOUT_FILENO);
	}
	return -1;
}

/* Under Yama only ancestors may attach unless invited, and the supervisor is a sibling. */
__attribute__((noreturn)) static void run_command(int channel, char *const *argv)
{
	int tracer = receive_tracer(channel);
	if (tracer < 0)
		_exit(STATUS_NOT_RUN);
	prctl(PR_SET_PTRACER, (unsigned long)tracer, 0, 0, 0);
	if (send_number(channel, 0) < 0 || receive_environment(channel) < 0)
		_exit(STATUS_NOT_RUN);
	prctl(PR_SET_PTRACER, 0, 0, 0, 0);
	execvp(argv[0], argv);
	send_number(channel, errno);
	_exit(STATUS_NOT_RUN);
}

int launch_init(struct launch *launch, char *const *argv, const struct launch *earlier,
                size_t earlier_count, struct error *err)
{
	int channel[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) < 0)
		return error_set_errno(err, errno, "failed to execute %s", argv[0]);
	pid_t pid = fork();
	if (pid == 0) {
		close(channel[0]);
		for (size_t i = 0; i < earlier_count; i++)
			close(earlier[i].channel);
		run_command(channel[1], argv);
	}
	int failure = errno;
	close(channel[1]);
	if (pid < 0) {
		close(channel[0]);
		return error_set_errno(err, failure, "failed to execute %s", argv[0]);
	}
	*launch = (struct launch){ pid, channel[0], xstrdup(argv[0]) };
	return 0;
}

void launch_deinit(struct launch *launch)
{
	close(launch->channel);
	free(launch->program);
}

void launch_divert_output(const struct launch *launch)
{
	send_number(launch->channel, DIVERT_OUTPUT);
}

int launch_admit_tracer(const struct launch *launch, struct error *err)
{
	int done;
	if (send_number(launch->channel, getpid()) < 0 ||
	    receive_number(launch->channel, &done, 0) < 0)
		return error_set(err, "%s was killed before it could start", launch->program);
	return 0;
}

void launch_set_variable(const struct launch *launch, const char *setting)
{
	TEMP_FAILURE_RETRY(send(launch->channel, setting, strlen(setting) + 1, MSG_NOSIGNAL));
}

void launch_release(const struct launch *launch)
{
	launch_set_variable(launch, "");
}

int launch_check(const struct launch *launch, struct error *err)
{
	int failure;
	if (receive_number(launch->channel, &failure, MSG_DONTWAIT) < 0)
		return 0;
	return error_set_errno(err, failure, "failed to execute %s", launch->program);
}

bool launch_runs_in_our_group(const struct launch *launch)
{
	siginfo_t end = { 0 };
	return waitid(P_PID, (id_t)launch->pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	       !end.si_pid && getpgid(launch->pid) == getpgrp();
}

bool launch_is_script(const struct launch *launch)
{
	struct buffer words = { 0 };
	procfs_read(launch->pid, "cmdline", &words);
	bool is_script = words.size && strcmp(buffer_text(&words), launch->program) != 0;
	buffer_deinit(&words);
	return is_script;
}
