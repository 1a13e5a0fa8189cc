#include "adapter/php/stack.h"

#include <string.h>
#include <sys/resource.h>

#include "target/procfs.h"

/* Address space only. It holds more calls than fit under PHP's default memory_limit. */
#define STACK_SIZE ((uint64_t)512 << 20)

/* The address down to which the stack may reach, or 0. */
static uint64_t choose_bottom(pid_t pid)
{
	struct mappings mappings;
	uint64_t bottom = 0, below = 0;
	mappings_init(&mappings, pid);
	vec_for_each(mapping, &mappings.list) {
		uint64_t room = (mapping->end - below) / 2;
		if (strcmp(mapping->path, "[stack]") == 0)
			bottom = mapping->end - (room < STACK_SIZE ? room : STACK_SIZE);
		below = mapping->end;
	}
	mappings_deinit(&mappings);
	return bottom;
}

/* The kernel extends a stack for whoever reads below it, and goes by the reader's limits. */
bool php_extend_stack(const struct host *host)
{
	struct rlimit own, address_space;
	uint64_t bottom = choose_bottom(host->pid);
	if (!bottom || prlimit(host->pid, RLIMIT_AS, NULL, &address_space) < 0 ||
	    address_space.rlim_cur != RLIM_INFINITY || getrlimit(RLIMIT_STACK, &own) < 0)
		return false;
	uint8_t byte;
	setrlimit(RLIMIT_STACK, &(struct rlimit){ own.rlim_max, own.rlim_max });
	bool is_extended = host_read(host, bottom, &byte, sizeof byte);
	setrlimit(RLIMIT_STACK, &own);
	return is_extended;
}
