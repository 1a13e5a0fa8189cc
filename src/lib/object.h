/* Writes the ELF shared object that holds a provider's probes. */
#pragma once

#include <stdint.h>

#include "lib/declaration.h"
#include "lib/x86_64/machine.h"

/* The two tables have an entry for each probe, in order. Addresses are also file offsets. */
struct object {
	uint8_t *bytes; /* the caller frees them */
	size_t size;
	size_t sites, semaphores;
};

typedef void object_site(const uint64_t *arguments);

int object_write(const struct declared_provider *provider, struct object *object,
                 struct failure *failure);

static inline size_t object_site_address(const struct object *object, size_t index)
{
	return object->sites + index * sizeof machine_site;
}

static inline size_t object_semaphore_address(const struct object *object, size_t index)
{
	return object->semaphores + index * sizeof(uint16_t);
}
