/* Finds the implementation that an IFUNC stands for. dlsym asks its resolver, but we may not run
 * code in the process, nor the process's code in ours. */
#include <stdio.h>
#include <string.h>

#include "modules/internal.h"
#include "modules/x86_64/machine.h"

struct slot_search {
	const struct modules *modules;
	const struct loaded_module *owner, *user;
	const struct image_definition *ifunc;
	uint64_t found;
};

/* Until its first call, a lazy slot leads back into the PLT, as it does in the file. */
static bool is_bound(const struct loaded_module *user, uint64_t slot, uint64_t value)
{
	size_t size;
	const uint8_t *bytes = image_bytes(user->image, slot, &size);
	struct cursor original = cursor_over(bytes, size);
	return value != cursor_uint(&original, 8) + user->bias;
}

static void try_slot(void *context, const struct image_relocation *relocation)
{
	struct slot_search *search = context;
	bool is_direct = relocation->type == RELOCATION_IFUNC && search->user == search->owner &&
	                 relocation->addend == search->ifunc->value;
	bool is_named =
		(relocation->type == RELOCATION_CALL || relocation->type == RELOCATION_ADDRESS) &&
		strcmp(relocation->symbol, search->ifunc->name) == 0;
	if (!is_direct && !is_named)
		return;
	uint64_t value = modules_word(search->modules, search->user->bias + relocation->slot);
	/* A name may have been bound to another module's definition. */
	if (is_direct ? value != 0
	              : module_holds(search->owner, value) &&
	                        is_bound(search->user, relocation->slot, value))
		search->found = value;
}

/* What the resolver told the loader, if some module uses the function. */
static uint64_t find_in_slots(const struct modules *modules, const struct loaded_module *owner,
                              const struct image_definition *ifunc)
{
	struct slot_search search = { modules, owner, .ifunc = ifunc };
	for (size_t i = 0; i < modules->list.count && !search.found; i++) {
		search.user = modules->list.items[i];
		image_visit_relocations(search.user->image, try_slot, &search);
	}
	return search.found;
}

/* glibc's resolvers for time and gettimeofday have the loader search the vDSO. */
static uint64_t find_in_vdso(const struct modules *modules, const struct loaded_module *owner,
                             const char *name)
{
	const char *soname = image_soname(owner->image);
	struct image_definition found;
	char vdso_name[64];
	if (!soname || strcmp(soname, "libc.so.6"))
		return 0;
	snprintf(vdso_name, sizeof vdso_name, "__vdso_%s", name + strspn(name, "_"));
	vec_for_each(module, &modules->list)
		if ((*module)->is_vdso && image_find_export((*module)->image, vdso_name, &found))
			return (*module)->bias + found.value;
	return 0;
}

int ifunc_resolve(const struct modules *modules, const struct loaded_module *module,
                  const struct image_definition *ifunc, uint64_t *address, struct error *err)
{
	*address = machine_evaluate(&modules->process, module->bias + ifunc->value);
	if (!*address)
		*address = find_in_slots(modules, module, ifunc);
	if (!*address)
		*address = find_in_vdso(modules, module, ifunc->name);
	if (!*address)
		return refuse(err, ENOTSUP,
		              "%s is an IFUNC that the process has not bound yet, and only running "
		              "its resolver would tell its address",
		              ifunc->name);
	return 0;
}
