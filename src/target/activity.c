#include "target/activity.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "target/procfs.h"

enum {
	FIELDS_FROM_STATE_TO_CPU = 36
};

/* Most descriptors are left for the processes' memory. */
static bool may_keep(int fd)
{
	struct rlimit limit;
	return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd < limit.rlim_cur / 4;
}

/* The supervisor's descriptor 0 is never free, so that stands for none. */
static bool read_file(int *kept, pid_t tid, const char *file, char *text, size_t size)
{
	int fd = kept ? *kept : 0;
	if (!fd) {
		char name[48];
		snprintf(name, sizeof name, "task/%d/%s", tid, file);
		fd = procfs_open(tid, name, O_RDONLY);
	}
	if (fd < 0)
		return false;
	ssize_t length = pread(fd, text, size - 1, 0);
	if (kept && (*kept || may_keep(fd)))
		*kept = fd;
	else
		close(fd);
	text[length > 0 ? length : 0] = '\0';
	return length > 0;
}

bool activity_state(struct activity *activity, pid_t tid, struct run_state *state)
{
	char text[1024];
	if (!read_file(&activity->state_file, tid, "stat", text, sizeof text))
		return false;
	const char *at = strrchr(text, ')');
	state->is_runnable = at && strncmp(at, ") R", 3) == 0;
	for (int i = 0; at && i <= FIELDS_FROM_STATE_TO_CPU; i++)
		at = strchr(at + 1, ' ');
	state->cpu = at ? (uint32_t)strtoul(at, NULL, 10) : 0;
	return true;
}

bool activity_times(struct activity *activity, pid_t tid, struct run_times *times)
{
	char text[80], *at = text;
	if (!read_file(&activity->times_file, tid, "schedstat", text, sizeof text))
		return false;
	times->ran = strtoll(at, &at, 10);
	times->waited = strtoll(at, &at, 10);
	times->turns = strtoull(at, NULL, 10);
	return true;
}

bool activity_blocked_call(pid_t tid, struct cpu_state *cpu)
{
	char text[256], *at = text;
	if (!read_file(NULL, tid, "syscall", text, sizeof text) || strcmp(text, "running\n") == 0)
		return false;
	*cpu = (struct cpu_state){ 0 };
	cpu_set_syscall_number(cpu, strtol(at, &at, 10));
	for (unsigned i = 0; cpu_syscall_number(cpu) >= 0 && i < 6; i++)
		cpu_set_syscall_arg(cpu, i, strtoull(at, &at, 16));
	cpu_set_sp(cpu, strtoull(at, &at, 16));
	cpu_set_pc(cpu, strtoull(at, &at, 16));
	return true;
}

int64_t activity_of_process(pid_t pid)
{
	clockid_t clock;
	return clock_getcpuclockid(pid, &clock) == 0 ? clock_ns(clock) : 0;
}

void activity_close(struct activity *activity)
{
	if (activity->state_file)
		close(activity->state_file);
	if (activity->times_file)
		close(activity->times_file);
	*activity = (struct activity){ 0 };
}
