/*
 * Usage: console [catch]. Prints "ready PID", and then each line that it reads from its terminal.
 * It tells when it is continued, and with `catch` it ends gracefully at Ctrl-C.
 */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "common.h"

static void on_signal(int number)
{
	const char *text = number == SIGCONT ? "continued\n" : "interrupted\n";
	KEEP(write(1, text, strlen(text)));
	if (number == SIGINT)
		_exit(0);
}

PROBED void answer(int terminal, const char *line)
{
	printf("%s: %s", tcgetpgrp(terminal) == getpgrp() ? "foreground" : "background", line);
}

int main(int argc, char **argv)
{
	char line[256];
	FILE *terminal = fopen("/dev/tty", "r");
	require(terminal != NULL, "there is a controlling terminal");
	require(isatty(0) && isatty(1) && isatty(2), "the standard streams are terminals");
	signal(SIGCONT, on_signal);
	if (argc > 1 && strcmp(argv[1], "catch") == 0)
		signal(SIGINT, on_signal);
	printf("ready %d\n", getpid());
	while (fgets(line, sizeof line, terminal))
		answer(fileno(terminal), line);
	require(feof(terminal), "no read fails");
	fclose(terminal);
	puts("finished");
	return 0;
}
