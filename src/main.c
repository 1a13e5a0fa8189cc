#include <stdio.h>

int main(void)
{
	puts("dscope " DSCOPE_VERSION);
	return 0;
}
