/* Fires the probes of shop.d through the header of -h. It is C99 and C++ alike. With SECOND_FILE,
 * it is the program's other half. */
#include <stdio.h>

#if __has_include("shop.h")
#include "shop.h"

struct order {
	int count;
	struct order *next;
};

void close_shop(int status);

#ifdef SECOND_FILE
void close_shop(int status)
{
	if (status == 0)
		SHOP_CLOSE();
	else
		puts("failed");
}

/* Nothing calls it, so --gc-sections takes it away. */
void reopen_shop(int day);
void reopen_shop(int day)
{
	SHOP_NEVER_LINKED(day);
}
#else
int main(int argc, char **argv)
{
	struct order last = { 7, NULL }, first = { 3, &last };
	long minus_two = -1L - argc;
	int evaluations = 0;
	(void)argv;
	if (SHOP_ORDER_START_ENABLED())
		SHOP_ORDER_START("books", &first, 41 + argc);
	SHOP_WIDTHS(minus_two, minus_two, minus_two, minus_two, minus_two, minus_two, -1 - argc,
	            ++evaluations, 256 * argc, 1.5, argc, close_shop);
	close_shop(0);
	printf("evaluated %d, enabled %d %d\n", evaluations, !!SHOP_ORDER_START_ENABLED(),
	       !!SHOP_ONLY_TESTED_ENABLED());
	return 0;
}
#endif
#endif
