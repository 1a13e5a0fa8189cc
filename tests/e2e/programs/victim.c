/*
 * Usage: victim HOW THREADS. After "ready" and a byte of input, each thread fires numbered probes
 * and keeps its count in the file "counts". The first thread then brings about the end.
 */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sdt.h>
#include <unistd.h>

#include "common.h"

enum {
	FIRINGS = 2000
};

static volatile long *counts;
static const char *how;

PROBED long load(const long *address)
{
	return *address; /* NOLINT(clang-analyzer-core.NullDereference): under test */
}

PROBED long overflow(long depth) /* NOLINT(misc-no-recursion): under test */
{
	volatile long room[16] = { depth };
	return depth < 0 ? 0 : overflow(depth + 1) + room[0];
}

static void die(void)
{
	if (strcmp(how, "segv") == 0)
		KEEP(load(NULL));
	else if (strcmp(how, "overflow") == 0)
		KEEP(overflow(0));
	else if (strcmp(how, "abort") == 0)
		abort();
	else if (strcmp(how, "trap") == 0)
		__builtin_trap();
	kill(getpid(), (int)strtol(how, NULL, 10));
	pause();
}

static void *fire(void *argument)
{
	long index = (long)argument;
	for (long i = 0; i < FIRINGS; i++) {
		DTRACE_PROBE2(victim, fire, index, i);
		counts[index] = i + 1;
	}
	if (index == 0)
		die();
	/* To be inside a clause at the end, without overfilling a ring. */
	for (;;)
		DTRACE_PROBE(victim, spin);
}

int main(int argc, char **argv)
{
	char byte = 0;
	require(argc == 3, "usage");
	how = argv[1];
	long thread_count = number_argument(argc, argv, 2, 0);
	int file = open("counts", O_RDWR | O_CREAT | O_TRUNC, 0644);
	require(file >= 0 && !ftruncate(file, MAX_THREADS * sizeof(long)), "counts");
	counts =
		mmap(NULL, MAX_THREADS * sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	require(counts != MAP_FAILED && !setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }), "set-up");
	puts("ready");
	fflush(stdout);
	require(read(0, &byte, 1) >= 0, "read");
	if (thread_count)
		threads_run(thread_count, fire);
	fire(NULL);
}
