/*
 * Usage: errands STEP... It is linked with errand.c.
 *
 *   own            runs its own errand
 *   open FILE      loads a library, which `run` and `close` then mean
 *   isolate FILE   the same, in a namespace of its own
 *   run, close     runs the library's errand; unloads it
 *   same           fails unless the last two libraries were loaded at one address
 *   copy FROM TO   overwrites a file in place
 *   remove FILE    deletes a file
 *   await FILE     prints "ready FILE", and waits for the file to exist
 *   quit           exits without running destructors
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "common.h"

long errand(void);

static void *library;
static ElfW(Addr) bases[2];

static void take(void *loaded)
{
	struct link_map *map = NULL;
	if (!loaded)
		require(0, dlerror());
	library = loaded;
	require(dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 && map, "dlinfo");
	bases[0] = bases[1];
	bases[1] = map->l_addr;
}

static void run(void)
{
	long (*function)(void) = (long (*)(void))dlsym(library, "errand");
	require(function != NULL, "dlsym");
	printf("%ld\n", function());
}

static void copy(const char *from, const char *to)
{
	char bytes[4096];
	int in = open(from, O_RDONLY), out = open(to, O_WRONLY | O_CREAT | O_TRUNC, 0755);
	require(in >= 0 && out >= 0, "open");
	for (ssize_t size; (size = read(in, bytes, sizeof bytes)) > 0;)
		require(write(out, bytes, size) == size, "write");
	close(in);
	close(out);
}

static void await(const char *file)
{
	printf("ready %s\n", file);
	while (access(file, F_OK) != 0)
		usleep(1000);
}

/* Returns how many words the step has. */
static int step(char **words)
{
	if (!strcmp(*words, "own"))
		printf("%ld\n", errand());
	else if (!strcmp(*words, "run"))
		run();
	else if (!strcmp(*words, "close"))
		require(dlclose(library) == 0, "dlclose");
	else if (!strcmp(*words, "same"))
		require(bases[0] == bases[1], "the address is used again");
	else if (!strcmp(*words, "quit"))
		_exit(0);
	else
		return 0;
	return 1;
}

static int step_with_files(char **words)
{
	require(words[1] != NULL, "usage");
	if (!strcmp(*words, "copy")) {
		require(words[2] != NULL, "usage");
		copy(words[1], words[2]);
		return 3;
	}
	if (!strcmp(*words, "open"))
		take(dlopen(words[1], RTLD_NOW));
#ifdef __GLIBC__
	else if (!strcmp(*words, "isolate"))
		take(dlmopen(LM_ID_NEWLM, words[1], RTLD_NOW));
#endif
	else if (!strcmp(*words, "remove"))
		require(unlink(words[1]) == 0, "unlink");
	else if (!strcmp(*words, "await"))
		await(words[1]);
	else
		require(0, "usage");
	return 2;
}

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (int i = 1; i < argc;) {
		int length = step(argv + i);
		i += length ? length : step_with_files(argv + i);
	}
	return 0;
}
