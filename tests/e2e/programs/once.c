/* Calls here() once, with a number, a string, an array and an address that cannot be read. */
#include <string.h>
#include <sys/mman.h>

#include "common.h"

#define PAGE 4096L

PROBED long here(long number, const char *text, const int *array, const char *unreadable)
{
	KEEP(unreadable);
	return number + text[0] + array[0];
}

int main(void)
{
	static const int array[] = { 1, -2, 3, 0x64636261 };
	char *pages =
		mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(pages != MAP_FAILED && !mprotect(pages + PAGE, PAGE, PROT_NONE), "mmap");

	/* The string ends with the last readable byte. */
	char *text = pages + PAGE - sizeof "hello";
	memcpy(text, "hello", sizeof "hello");
	printf("%ld\n", here(42, text, array, pages + PAGE));
	return 0;
}
