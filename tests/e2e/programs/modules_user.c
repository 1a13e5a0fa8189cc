/* Uses <dscope/modules.h>.
 *
 *   list PID       print the modules
 *   self NAME...   compare with dlsym and name an address, in a thread of a non-dumpable process
 *   starve         let memory run out at each allocation in turn
 */
#include <dlfcn.h>
#include <dscope/modules.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);

static long allowance = -1; /* of allocations; negative for any number */

static bool may_allocate(void)
{
	if (allowance)
		return allowance--;
	errno = ENOMEM;
	return false;
}

void *malloc(size_t size)
{
	return may_allocate() ? __libc_malloc(size) : NULL;
}

void *calloc(size_t nmemb, size_t size)
{
	return may_allocate() ? __libc_calloc(nmemb, size) : NULL;
}

void *realloc(void *ptr, size_t size)
{
	return may_allocate() ? __libc_realloc(ptr, size) : NULL;
}

static void list(pid_t pid)
{
	dscope_error *error = NULL;
	dscope_modules *modules = dscope_modules_create(pid, &error);
	if (!modules)
		printf("%d %s\n", dscope_error_code(error), dscope_error_message(error));
	const dscope_module *module;
	for (size_t i = 0; (module = dscope_modules_get(modules, i)); i++)
		printf("%s %" PRIu64 " %" PRIu64 " %" PRIu64 " %s\n", dscope_module_name(module),
		       dscope_module_relocation(module), dscope_module_text_start(module),
		       dscope_module_text_size(module), dscope_module_build_id(module));
	dscope_error_destroy(error);
	dscope_modules_destroy(modules);
}

static void *compare(void *names)
{
	dscope_modules *modules = dscope_modules_create(0, NULL);
	for (char **name = names; *name; name++) {
		uint64_t address = 0;
		if (dscope_modules_find_name(modules, *name, &address, NULL) < 0 ||
		    address != (uintptr_t)dlsym(RTLD_DEFAULT, *name))
			printf("%s differs\n", *name);
	}
	const char *symbol;
	uint64_t offset;
	if (dscope_modules_find_address(modules, (uintptr_t)compare + 1, &symbol, &offset, NULL))
		printf("%s+%" PRIu64 "\n", symbol ? symbol : "", offset);
	dscope_modules_destroy(modules);
	return NULL;
}

/* Returns the error's code, or 0. */
static int use_with(long allocations)
{
	dscope_error *error = NULL;
	const char *symbol = NULL;
	uint64_t address;
	allowance = allocations;
	dscope_modules *modules = dscope_modules_create(0, &error);
	if (modules && dscope_modules_find_name(modules, "a.out`allowance", &address, &error) == 0)
		dscope_modules_find_address(modules, address, &symbol, NULL, &error);
	allowance = -1;
	int code = error                                    ? dscope_error_code(error)
	           : symbol && !strcmp(symbol, "allowance") ? 0
	                                                    : -1;
	dscope_error_destroy(error);
	dscope_modules_destroy(modules);
	return code;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	if (argc > 2 && !strcmp(argv[1], "list")) {
		list((pid_t)strtol(argv[2], NULL, 10));
	} else if (argc > 2) {
		prctl(PR_SET_DUMPABLE, 0);
		pthread_create(&thread, NULL, compare, argv + 2);
		pthread_join(thread, NULL);
	} else {
		for (long allocations = 0, code = -1; code && allocations < 2000; allocations++)
			printf("%ld\n", code = use_with(allocations));
	}
	return 0;
}
