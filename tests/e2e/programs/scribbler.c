/*
 * Usage: scribbler PART FILL MANNER. After a line of input it fires probes, and then writes over a
 * part of dscope's shared area, as a wild pointer would. It fires again when its input ends.
 *
 * PART is gate, header, context, tables, lanes or all. FILL is zeros, ones or random. MANNER is
 * once, forever (for as long as the area is there) or fire (without waiting for the input's end).
 */
#include <asm/prctl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/sdt.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common.h"

enum {
	PAGE = 4096
};

struct range {
	uint64_t *start, *end;
};

static sigjmp_buf area_is_gone;

PROBED void fire(long number)
{
	DTRACE_PROBE1(scribbler, fire, number);
}

static void fire_some(void)
{
	for (long i = 0; i < 1000; i++)
		fire(i);
}

static struct range find_area(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512] = "", *rest = NULL;
	require(maps != NULL, "fopen");
	while (!strstr(line, "memfd:dscope"))
		require(fgets(line, sizeof line, maps) != NULL, "the area is mapped");
	fclose(maps);
	uint64_t *start = (uint64_t *)strtoull(line, &rest, 16);
	return (struct range){ start, (uint64_t *)strtoull(rest + 1, NULL, 16) };
}

/* The GS base has the thread's context below it, and its counters, tables and ring above. */
static struct range find_part(const char *part)
{
	struct range area = find_area();
	uint64_t *base = NULL;
	require(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && base, "there is a lane");
	if (strcmp(part, "gate") == 0)
		return (struct range){ area.start, area.start + 1 };
	if (strcmp(part, "header") == 0)
		return (struct range){ area.start, area.start + PAGE / 8 };
	if (strcmp(part, "context") == 0)
		return (struct range){ base - PAGE / 8, base };
	if (strcmp(part, "lanes") == 0)
		return (struct range){ base, area.end };
	if (strcmp(part, "tables") == 0)
		return (struct range){ base + PAGE / 8, area.end };
	return area;
}

static void scribble(struct range range, const char *fill)
{
	static uint64_t state = 88172645463325252;
	uint64_t keep = strcmp(fill, "random") == 0 ? UINT64_MAX : 0;
	uint64_t set = strcmp(fill, "ones") == 0 ? UINT64_MAX : 0;
	for (volatile uint64_t *word = range.start; word < range.end; word++) {
		state = state * 6364136223846793005 + 1442695040888963407;
		*word = (state & keep) | set;
	}
}

static void on_fault(int number)
{
	siglongjmp(area_is_gone, number);
}

int main(int argc, char **argv)
{
	require(argc == 4, "usage");
	setlinebuf(stdout);
	printf("ready %d\n", getpid());
	getchar();
	fire_some();
	struct range range = find_part(argv[1]);
	signal(SIGSEGV, on_fault);
	if (!sigsetjmp(area_is_gone, 1)) {
		do
			scribble(range, argv[2]);
		while (strcmp(argv[3], "forever") == 0);
	}
	signal(SIGSEGV, SIG_DFL);
	while (strcmp(argv[3], "fire") != 0 && getchar() != EOF)
		continue;
	fire_some();
	puts("finished");
	return 0;
}
