/* Usage: run_time test|semaphore|load COUNT
 *
 * Runs a loop on a probe that libdscope has made, and prints the nanoseconds that it took.
 */
#include <dscope/dynamic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

static dscope_provider *provider;
static dscope_probe *probe;

static void fire_if_enabled(uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		if (dscope_probe_is_enabled(probe))
			dscope_probe_fire(probe, &(uint64_t){ i }, 1);
}

static void fire_behind_semaphore(uint64_t count)
{
	const volatile uint16_t *semaphore = dscope_probe_semaphore(probe);
	for (uint64_t i = 0; i < count; i++)
		if (__builtin_expect(*semaphore, 0))
			dscope_probe_fire(probe, &(uint64_t){ i }, 1);
}

static void reload(uint64_t count)
{
	for (uint64_t i = 0; i < count; i++) {
		dscope_provider_unload(provider);
		if (dscope_provider_load(provider, NULL) < 0)
			exit(1);
	}
}

int main(int argc, char **argv)
{
	dscope_error *error = NULL;
	if (argc != 3)
		return 2;
	void (*loop)(uint64_t) = strcmp(argv[1], "test") == 0        ? fire_if_enabled
	                         : strcmp(argv[1], "semaphore") == 0 ? fire_behind_semaphore
	                                                             : reload;
	provider = dscope_provider_create("bench", &error);
	probe = provider ? dscope_provider_add_probe(provider, "hit", "long", &error) : NULL;
	if (!probe || dscope_provider_load(provider, &error) < 0) {
		fprintf(stderr, "%s\n", dscope_error_message(error));
		return 1;
	}
	int64_t start = clock_monotonic_ns();
	loop(strtoull(argv[2], NULL, 10));
	printf("loop took %lld ns\n", (long long)(clock_monotonic_ns() - start));
	return 0;
}
