/* Calls a function until a queued signal has come, and prints each such signal's value. */
#include "bystander.h"

static volatile int values[4], count;

PROBED long work(long value)
{
	return value * 3 + 1;
}

PROBED void note(int value)
{
	values[count++ % 4] = value;
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	(void)signal, (void)context;
	note(info->si_value.sival_int);
}

int main(void)
{
	sigset_t blocked;
	handle(SIGRTMIN, on_signal, 0);
	puts("ready");
	fflush(stdout);
	for (long value = 0; !count; value++)
		KEEP(work(value));
	sigprocmask(SIG_BLOCK, NULL, &blocked);
	require(sigisemptyset(&blocked), "the signal mask");
	for (int i = 0; i < count; i++)
		printf("%d\n", values[i % 4]);
	return 0;
}
