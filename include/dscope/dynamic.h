/* USDT probes that a program makes while it runs. Link with -ldscope.
 *
 * One thread at a time may call the dscope_provider_ functions of one provider. Any thread or
 * signal handler may call the dscope_probe_ functions at any time before the provider is destroyed,
 * even while it is being loaded or unloaded. Those take no lock and leave errno alone. */
#ifndef DSCOPE_DYNAMIC_H
#define DSCOPE_DYNAMIC_H

#include <stddef.h>
#include <stdint.h>

#include "error.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct dscope_provider dscope_provider;
typedef struct dscope_probe dscope_probe;

/* A name is a C identifier, in which "-" may stand for "__". A provider's does not end in a digit,
 * since tracers append the process id. */
dscope_provider *dscope_provider_create(const char *name, dscope_error **error);

/* `types` lists those of up to 12 arguments, as in "int, char *"; NULL and "" mean none. The
 * provider must not be loaded. It owns the probe. */
dscope_probe *dscope_provider_add_probe(dscope_provider *provider, const char *name,
                                        const char *types, dscope_error **error);

/* Shows the probes to tracers. One that waits for them has enabled them when this returns 0. */
int dscope_provider_load(dscope_provider *provider, dscope_error **error);

/* Takes the probes away, once firings in other threads have ended. They are off until the provider
 * is loaded again. Does nothing to a provider that is NULL or not loaded. */
void dscope_provider_unload(dscope_provider *provider);

/* Unloads the provider, and frees it and its probes. Accepts NULL. */
void dscope_provider_destroy(dscope_provider *provider);

/* 1 while a tracer listens, else 0. A NULL probe is off. */
int dscope_probe_is_enabled(const dscope_probe *probe);

/* Each argument is one word: an integer, an address, or the bits of a double. Words that the probe
 * has no argument for are ignored, and missing ones are 0. */
void dscope_probe_fire(const dscope_probe *probe, const uint64_t *arguments, size_t count);

/* For generated code: a counter that is not 0 while a tracer listens. It is NULL while the provider
 * is not loaded, and the caller must stop reading it before the provider is unloaded. */
const volatile uint16_t *dscope_probe_semaphore(const dscope_probe *probe);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
