/*
 * Usage: console [catch]. Prints "ready PID", and then each line that it reads from its terminal.
 * It suspends itself at the line "suspend", and tells when it is continued. With `catch` it tidies
 * up at Ctrl-C and Ctrl-Z, as a line editor does.
 */
#include <signal.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "common.h"

static void say(const char *text)
{
	KEEP(write(1, text, strlen(text)));
}

/* Only a job in the foreground may set the terminal's modes. */
static void tidy_up(void)
{
	struct termios modes;
	if (!tcgetattr(0, &modes) && !tcsetattr(0, TCSANOW, &modes))
		say("tidied up\n");
}

static void on_signal(int number)
{
	if (number == SIGCONT) {
		say("continued\n");
		return;
	}
	tidy_up();
	if (number == SIGINT)
		_exit(0);
	raise(SIGSTOP);
}

PROBED void answer(int terminal, const char *line)
{
	printf("%s: %s", tcgetpgrp(terminal) == getpgrp() ? "foreground" : "background", line);
	if (strcmp(line, "suspend\n") == 0)
		raise(SIGTSTP);
}

int main(int argc, char **argv)
{
	char line[256];
	FILE *terminal = fopen("/dev/tty", "r");
	require(terminal != NULL, "there is a controlling terminal");
	require(isatty(0) && isatty(1) && isatty(2), "the standard streams are terminals");
	signal(SIGCONT, on_signal);
	if (argc > 1 && strcmp(argv[1], "catch") == 0) {
		signal(SIGINT, on_signal);
		signal(SIGTSTP, on_signal);
	}
	printf("ready %d\n", getpid());
	while (fgets(line, sizeof line, terminal))
		answer(fileno(terminal), line);
	require(feof(terminal), "no read fails");
	fclose(terminal);
	puts("finished");
	return 0;
}
