/*
 * Prints "ready", forks children from the moment that it is traced, and prints their ids. At the
 * end of the input each process fires brood:::hatched if that is enabled, and prints the semaphore.
 */
#define _SDT_HAS_SEMAPHORES 1
#include <string.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

enum {
	CHILDREN = 8
};

volatile unsigned short brood_hatched_semaphore __attribute__((section(".probes")));

static int is_traced(void)
{
	char status[4096] = "";
	FILE *file = fopen("/proc/self/status", "r");
	require(file && fread(status, 1, sizeof status - 1, file) && !fclose(file), "its status");
	return !strstr(status, "TracerPid:\t0\n");
}

static int hatch(void)
{
	char byte = 0;
	require(read(0, &byte, 1) == 0, "the input ends");
	if (brood_hatched_semaphore)
		DTRACE_PROBE(brood, hatched);
	printf("semaphore %d\n", brood_hatched_semaphore);
	for (int status = 0; wait(&status) > 0;)
		require(status == 0, "a child ends well");
	return 0;
}

int main(void)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	puts("ready");
	while (!is_traced())
		continue;
	for (int i = 0; i < CHILDREN; i++) {
		pid_t child = fork();
		require(child >= 0, "fork");
		if (child == 0)
			return hatch();
		printf("child %d\n", child);
	}
	puts("forked");
	return hatch();
}
