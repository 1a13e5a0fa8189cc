#include "target/birth.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "target/procfs.h"

/* The last of the numbers on the line of the status file that begins with `field`. */
static long last_number(const char *status, const char *field, long otherwise)
{
	const char *line = strstr(status, field);
	if (!line)
		return otherwise;
	const char *last = memrchr(line, '\t', strchrnul(line + 1, '\n') - line);
	return last ? strtol(last, NULL, 10) : otherwise;
}

static void identify(pid_t tid, struct depot_process *process)
{
	struct buffer status = { 0 };
	procfs_read(tid, "status", &status);
	process->pid = (pid_t)last_number(buffer_text(&status), "\nTgid:", tid);
	process->inner_pid = (pid_t)last_number(buffer_text(&status), "\nNStgid:", process->pid);
	process->owner = (uid_t)last_number(buffer_text(&status), "\nUid:", 0);
	buffer_deinit(&status);
}

/* On the clock of files' times, which lags by up to a tick. */
static int64_t time_of_birth(pid_t pid)
{
	struct process_facts facts;
	struct timespec real, up;
	if (!procfs_facts(pid, &facts))
		return 0;
	clock_gettime(CLOCK_REALTIME_COARSE, &real);
	clock_gettime(CLOCK_BOOTTIME, &up);
	return (real.tv_sec - up.tv_sec) * NS_PER_SECOND + real.tv_nsec - up.tv_nsec +
	       ((int64_t)facts.start_time - 1) * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}

void birth_announce(struct depot *depot, const struct birth *birth)
{
	struct depot_process process = { .number = birth->number, .parent = birth->parent };
	identify(birth->tid, &process);
	process.began = birth->has_not_run ? INT64_MAX : time_of_birth(process.pid);
	process.folder = procfs_open(birth->tid, "root/tmp", O_PATH | O_DIRECTORY);
	depot_put_process(depot, &process);
	if (process.folder >= 0)
		close(process.folder);
}
