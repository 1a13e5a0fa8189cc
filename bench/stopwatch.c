/* Usage: stopwatch FILE COMMAND...
 *
 * Runs the command, and writes to the file when it began and ended, in nanoseconds, and the peak
 * size of its largest process, in kilobytes. A child of Python would start with Python's own peak,
 * and takes milliseconds to fork.
 */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	long long began = clock_monotonic_ns();
	pid_t child = fork();
	if (child == 0) {
		execvp(argv[2], &argv[2]);
		perror(argv[2]);
		_exit(127);
	}
	int status;
	struct rusage usage;
	if (child < 0 || wait4(child, &status, 0, &usage) < 0)
		return 1;
	long long ended = clock_monotonic_ns();

	FILE *file = fopen(argv[1], "w");
	if (!file)
		return 1;
	fprintf(file, "%lld %lld %ld\n", began, ended, usage.ru_maxrss);
	return fclose(file) != 0 || status != 0;
}
