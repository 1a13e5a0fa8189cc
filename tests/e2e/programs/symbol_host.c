/* Obeys the lines of the file that it is given, prints "done", and waits for its input to end.
 *
 *   global PATH, local PATH   dlopen
 *   close WORD                dlclose the last library
 *   map PATH                  map the file as code, without loading it
 *   call NAME                 call that function of the last library, with 0
 *   dlsym NAME, last NAME     print its address, in the global scope or in the last library
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static __thread int own_per_thread = 3;
static int own_static;

static void obey(const char *verb, const char *word)
{
	static void *last;
	if (!strcmp(verb, "global") || !strcmp(verb, "local")) {
		last = dlopen(word, RTLD_LAZY | (*verb == 'g' ? RTLD_GLOBAL : RTLD_LOCAL));
		if (!last)
			errx(1, "%s", dlerror());
	} else if (last && !strcmp(verb, "close")) {
		dlclose(last);
	} else if (!strcmp(verb, "map")) {
		int fd = open(word, O_RDONLY);
		if (mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) ==
		    MAP_FAILED)
			err(1, "%s", word);
	} else if (!strcmp(verb, "call")) {
		((int (*)(int))dlsym(last, word))(0);
	} else {
		printf("%s %zx\n", word, (size_t)dlsym(*verb == 'l' ? last : RTLD_DEFAULT, word));
	}
}

int main(int argc, char **argv)
{
	char verb[16], word[256];
	FILE *orders = argc > 1 ? fopen(argv[1], "r") : NULL;
	while (orders && fscanf(orders, "%15s %255s", verb, word) == 2)
		obey(verb, word);
	/* Without PIE, these make a PLT entry stand for puts, and copy stdout into the program. */
	printf("puts %zx\nstdout %zx\n", (size_t)puts, (size_t)&stdout);
	printf("own_static %zx\nown_per_thread %zx\nstrlen %zx\ndone\n", (size_t)&own_static,
	       (size_t)&own_per_thread, (size_t)strlen);
	fflush(stdout);
	return read(STDIN_FILENO, word, 1) < 0;
}
