/* Shows what -w actions have done to it: to its text, and by SIGUSR1. */
#include <signal.h>
#include <unistd.h>

#include "common.h"

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
	signals += number == SIGUSR1;
}

PROBED long treat(char *text, const char *constant)
{
	KEEP(text);
	return text[0] + constant[0];
}

int main(void)
{
	char text[] = "untouched";
	signal(SIGUSR1, count_signal);
	setlinebuf(stdout);
	printf("ready %d\n", getpid());
	KEEP(treat(text, "constant"));
	printf("%s %d\n", text, signals);
	return 0;
}
