/* Usage: host LIBRARY. Calls plugin_work(1) to plugin_work(3), by way of dlopen. */
#include <dlfcn.h>

#include "common.h"

int main(int argc, char **argv)
{
	require(argc == 2, "usage");
	void *library = dlopen(argv[1], RTLD_NOW);
	require(library != NULL, "dlopen");
	long (*work)(long) = (long (*)(long))dlsym(library, "plugin_work");
	require(work != NULL, "dlsym");
	for (long i = 1; i <= 3; i++)
		printf("%ld\n", work(i));
	return 0;
}
