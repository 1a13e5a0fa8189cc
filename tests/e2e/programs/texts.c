/* Passes changing texts from a few addresses, and prints each. Most come several times in a row,
 * and differ from the one before in a single byte or in their length. */
#include <string.h>
#include <sys/mman.h>

#include "common.h"

#define PAGE 4096L
#define LENGTH_MAX 40

PROBED long pass(const char *text, long weight)
{
	KEEP(text);
	return weight + 1;
}

static void pass_thrice(char *text, int length)
{
	for (long weight = 0; weight < 3; weight++) {
		KEEP(pass(text, weight));
		printf("%.*s\n", length, text);
	}
}

static void vary(char *text, int length)
{
	memset(text, 'a', length);
	text[length] = '\0';
	pass_thrice(text, length);
	for (int at = 0; at < length; at++) {
		text[at] = 'b';
		pass_thrice(text, length);
	}
}

int main(void)
{
	char *pages =
		mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(pages != MAP_FAILED && !mprotect(pages + 2 * PAGE, PAGE, PROT_NONE), "mmap");
	memset(pages, 'b', 2 * PAGE);
	for (int step = -LENGTH_MAX; step <= LENGTH_MAX; step++) {
		int length = step < 0 ? -step : step;
		vary(pages + 3, length);
		vary(pages + PAGE - 20, length);
		vary(pages + 2 * PAGE - 1 - length, length);
	}
	require(!mprotect(pages, PAGE, PROT_NONE), "mprotect");
	KEEP(pass(pages + 3, 0));
	return 0;
}
