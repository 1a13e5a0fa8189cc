#include "adapter/host.h"

#include <string.h>

#include "adapter/adapter.h"
#include "target/adapted.h"
#include "target/control.h"

uint64_t host_file_address(const struct host *host, const char *name)
{
	struct image_symbol symbol;
	return image_find_symbol(host_image(host), name, &symbol) ? symbol.address : 0;
}

bool host_has_own_probes(const struct host *host)
{
	size_t count;
	const struct image_usdt *notes = image_usdt_notes(host_image(host), &count);
	for (size_t i = 0; i < count; i++)
		if (strcmp(notes[i].provider, host->module->adaptation.adapter->supply.provider) ==
		    0)
			return true;
	return false;
}

bool host_has_text(const struct host *host, const char *text)
{
	struct image_range constants = image_section(host_image(host), ".rodata");
	size_t size, length = constants.end - constants.start;
	const uint8_t *bytes = image_bytes(host_image(host), constants.start, &size);
	return bytes && memmem(bytes, size < length ? size : length, text, strlen(text));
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
