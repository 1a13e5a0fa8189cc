/* Usage: reloader ROUNDS LIBRARY... In each round it loads all and calls plugin_work in each, fails
 * to load another, and unloads all. Meanwhile a thread fills and frees the gaps between them. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

#include "common.h"

enum {
	BLOCKS = 16,
	BLOCK_SIZE = 256 * 1024
};

static void *churn(void *unused)
{
	void *blocks[BLOCKS] = { 0 };
	for (unsigned i = 0;; i = (i + 1) % BLOCKS) {
		if (blocks[i])
			munmap(blocks[i], BLOCK_SIZE);
		blocks[i] = mmap(NULL, BLOCK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		sched_yield();
	}
	return unused;
}

int main(int argc, char **argv)
{
	void *libraries[argc];
	pthread_t thread;
	require(argc > 2 && pthread_create(&thread, NULL, churn, NULL) == 0, "start");
	for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
		for (int i = 2; i < argc; i++) {
			libraries[i] = dlopen(argv[i], RTLD_NOW);
			require(libraries[i] != NULL, "dlopen");
			((long (*)(long))dlsym(libraries[i], "plugin_work"))(1);
		}
		require(!dlopen("libmissing.so", RTLD_NOW), "failing dlopen");
		for (int i = 2; i < argc; i++)
			dlclose(libraries[i]);
	}
	return 0;
}
