#include "adapter/host.h"

#include "target/adapted.h"
#include "target/control.h"

uint64_t host_file_address(const struct host *host, const char *name)
{
	struct image_symbol symbol;
	return image_find_symbol(host_image(host), name, &symbol) ? symbol.address : 0;
}

uint64_t host_address(const struct host *host, const char *name)
{
	return adapted_find_import(host->space, host->module, name);
}

uint64_t host_guest_address(const struct host *host, const char *name)
{
	return adaptation_address(&host->module->adaptation, name);
}

bool host_read(const struct host *host, uint64_t address, void *bytes, size_t size)
{
	return space_read(host->space, address, bytes, size);
}

bool host_write(const struct host *host, uint64_t address, const void *bytes, size_t size)
{
	return space_write(host->space, address, bytes, size);
}

int64_t host_call(const struct host *host, const char *function, uint64_t argument)
{
	int64_t result = 0;
	for (size_t i = 0; !result && i < host->space->threads.count; i++)
		if (host->space->threads.items[i]->state == THREAD_HELD)
			result = adapted_call(host->space->threads.items[i], host->module, function,
			                      argument);
	return result;
}
