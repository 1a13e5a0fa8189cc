/* <dscope/dynamic.h>: the life of a provider, and firing its probes. */
#include <dscope/dynamic.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "lib/loader.h"
#include "lib/visitors.h"

struct dscope_probe {
	struct declared_probe declared;
	dscope_provider *provider;
	size_t index;
};

struct dscope_provider {
	/* Where the object is, or 0. A visitor who has seen it may use `object` until it leaves. */
	_Atomic uintptr_t base;
	struct visitors visitors;
	struct object object;
	struct loaded_object loaded;
	struct declared_provider declared;
	struct declared_probe **end; /* of the declared list */
	void *probes;                /* a tree by name, which owns them */
};

static int create(const char *name, dscope_provider **out, struct failure *failure)
{
	dscope_provider *provider = calloc(1, sizeof *provider);
	if (!provider)
		return failure_set(failure, ENOMEM, "out of memory");
	if (declare_provider(&provider->declared, name, failure) < 0 ||
	    visitors_init(&provider->visitors, failure) < 0) {
		free(provider);
		return -1;
	}
	provider->end = &provider->declared.probes;
	*out = provider;
	return 0;
}

dscope_provider *dscope_provider_create(const char *name, dscope_error **error)
{
	struct failure failure;
	dscope_provider *provider = NULL;
	if (create(name, &provider, &failure) < 0)
		failure_publish(&failure, error);
	return provider;
}

static int require_unloaded(const dscope_provider *provider, struct failure *failure)
{
	if (!provider)
		return failure_set(failure, EINVAL, "the provider is NULL");
	if (provider->loaded.handle)
		return failure_set(failure, EBUSY, "provider %s is loaded: unload it first",
		                   provider->declared.name);
	return 0;
}

static int compare_names(const void *a, const void *b)
{
	const dscope_probe *left = a, *right = b;
	return strcmp(left->declared.name, right->declared.name);
}

static int add_probe(dscope_provider *provider, const char *name, const char *types,
                     dscope_probe **out, struct failure *failure)
{
	dscope_probe wanted = { .provider = provider };
	if (require_unloaded(provider, failure) < 0 ||
	    declare_probe(&wanted.declared, name, types, failure) < 0)
		return -1;
	if (tfind(&wanted, &provider->probes, compare_names))
		return failure_set(failure, EEXIST, "provider %s already has a probe %s",
		                   provider->declared.name, name);
	wanted.index = provider->declared.count;
	dscope_probe *probe = malloc(sizeof *probe);
	if (!probe ||
	    !tsearch(memcpy(probe, &wanted, sizeof wanted), &provider->probes, compare_names)) {
		free(probe);
		return failure_set(failure, ENOMEM, "out of memory");
	}
	*provider->end = &probe->declared;
	provider->end = &probe->declared.next;
	provider->declared.count++;
	*out = probe;
	return 0;
}

dscope_probe *dscope_provider_add_probe(dscope_provider *provider, const char *name,
                                        const char *types, dscope_error **error)
{
	struct failure failure;
	dscope_probe *probe = NULL;
	if (add_probe(provider, name, types, &probe, &failure) < 0)
		failure_publish(&failure, error);
	return probe;
}

static int load(dscope_provider *provider, struct failure *failure)
{
	if (require_unloaded(provider, failure) < 0)
		return -1;
	const char *name = provider->declared.name;
	if (!provider->declared.count)
		return failure_set(failure, EINVAL, "provider %s has no probes", name);
	int result = object_write(&provider->declared, &provider->object, failure);
	if (result == 0)
		result = loader_load(&provider->object, name, &provider->loaded, failure);
	free(provider->object.bytes);
	provider->object.bytes = NULL;
	if (result < 0)
		return error_wrap(&failure->err, "cannot load provider %s: ", name);
	provider->base = provider->loaded.base;
	return 0;
}

int dscope_provider_load(dscope_provider *provider, dscope_error **error)
{
	struct failure failure;
	int result = load(provider, &failure);
	if (result < 0)
		failure_publish(&failure, error);
	return result;
}

void dscope_provider_unload(dscope_provider *provider)
{
	if (!provider || !provider->loaded.handle)
		return;
	provider->base = 0;
	visitors_wait(&provider->visitors);
	loader_unload(&provider->loaded);
}

void dscope_provider_destroy(dscope_provider *provider)
{
	if (!provider)
		return;
	dscope_provider_unload(provider);
	tdestroy(provider->probes, free);
	visitors_deinit(&provider->visitors);
	free(provider);
}

static const volatile uint16_t *semaphore_of(const dscope_probe *probe)
{
	uintptr_t base = probe->provider->base;
	if (!base)
		return NULL;
	return (const uint16_t *)(base +
	                          object_semaphore_address(&probe->provider->object, probe->index));
}

const volatile uint16_t *dscope_probe_semaphore(const dscope_probe *probe)
{
	return probe ? semaphore_of(probe) : NULL;
}

/* Here and in a firing, the first look at `base` keeps newcomers from holding up an unload. */
int dscope_probe_is_enabled(const dscope_probe *probe)
{
	if (!probe || !probe->provider->base)
		return 0;
	struct visit visit = visitors_enter(&probe->provider->visitors);
	const volatile uint16_t *semaphore = semaphore_of(probe);
	int is_enabled = semaphore && *semaphore;
	visitors_leave(visit);
	return is_enabled;
}

static void run_site(const dscope_probe *probe, const uint64_t *arguments)
{
	dscope_provider *provider = probe->provider;
	struct visit visit = visitors_enter(&provider->visitors);
	uintptr_t base = provider->base;
	if (base)
		((object_site *)(base + object_site_address(&provider->object, probe->index)))(
			arguments);
	visitors_leave(visit);
}

void dscope_probe_fire(const dscope_probe *probe, const uint64_t *arguments, size_t count)
{
	if (!probe || !probe->provider->base)
		return;
	if (arguments && count >= probe->declared.count) {
		run_site(probe, arguments);
		return;
	}
	uint64_t padded[DECLARED_ARGUMENTS_MAX] = { 0 };
	for (size_t i = 0; arguments && i < count; i++)
		padded[i] = arguments[i];
	run_site(probe, padded);
}
