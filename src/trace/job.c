/* All of this happens in signal handlers, since the front end may be stuck behind its reader. */
#include "trace/job.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct session *volatile joined;
static volatile sig_atomic_t has_had_ctrl_z;

/* 0 unless it has stopped, and we have not yet followed it. */
static int stopping_signal(const struct launch *launch, int flags)
{
	siginfo_t stop = { 0 };
	waitid(P_PID, (id_t)launch->pid, &stop, WSTOPPED | WNOHANG | flags);
	return stop.si_pid ? stop.si_status : 0;
}

static bool is_in_foreground(void)
{
	int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (terminal < 0)
		return false;
	bool is_ours = tcgetpgrp(terminal) == getpgrp();
	close(terminal);
	return is_ours;
}

static void stop_until_continued(void)
{
	struct sigaction action;
	sigset_t stop;
	has_had_ctrl_z = false;
	vec_for_each(launch, &joined->launches)
		stopping_signal(launch, 0);
	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	sigaction(SIGTSTP, &(struct sigaction){ .sa_handler = SIG_DFL }, &action);
	raise(SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	sigaction(SIGTSTP, &action, NULL);
}

/* A command that reads Ctrl-Z as a key suspends itself. A SIGSTOP comes from somebody who will
 * continue the command, but would not know to continue us. */
void job_follow_commands(void)
{
	bool has_suspended = false;
	if (!joined)
		return;
	vec_for_each(launch, &joined->launches) {
		if (!launch_runs_in_our_group(launch))
			continue;
		int number = stopping_signal(launch, WNOWAIT);
		if (!number)
			return;
		has_suspended |= number == SIGTSTP;
	}
	if (has_had_ctrl_z || (has_suspended && is_in_foreground()))
		stop_until_continued();
}

/* A second Ctrl-Z does not wait for a command that has let the first pass. */
static void on_stop_request(int number, siginfo_t *info, void *context)
{
	(void)number;
	(void)context;
	int saved = errno;
	if (info->si_code != SI_KERNEL || has_had_ctrl_z) {
		stop_until_continued();
	} else {
		has_had_ctrl_z = true;
		job_follow_commands();
	}
	errno = saved;
}

void job_join(const struct session *session)
{
	struct sigaction action = { .sa_sigaction = on_stop_request,
		                    .sa_flags = SA_SIGINFO | SA_RESTART },
			 inherited;
	if (!session->launches.count || sigaction(SIGTSTP, NULL, &inherited) < 0 ||
	    inherited.sa_handler == SIG_IGN)
		return;
	joined = session;
	sigaddset(&action.sa_mask, SIGCHLD);
	sigaction(SIGTSTP, &action, NULL);
}

void job_leave(void)
{
	if (joined)
		signal(SIGTSTP, SIG_DFL);
	joined = NULL;
}
