/* Turns probe descriptions into probes. Those of a module come from its providers, one file each;
 * the others are fixed, and stand in fixed.h. */
#pragma once

#include "base/arena.h"
#include "lang/tree.h"
#include "target/target.h"
#include "x86_64/engine/location.h"

struct provider;

/* A probe, at one function or note. Several points may have the same names. */
struct probe_point {
	const struct provider *provider;
	struct probe_names names;
	const void *place; /* points with the same place and variant fire at the same instants */
	uint64_t variant;
	const char *fields; /* its arguments, as in "int Count, char *Name", or NULL */
};

struct probe_site {
	enum patch_site_kind kind;
	uint64_t address;
	const struct image_function *function;
	struct location args[PROBE_ARGS_MAX];
	int32_t datum;
	bool lacks_red_zone;
	uint64_t semaphore; /* 0 for none */
};

struct module_search {
	const struct module *module;
	pid_t pid;
	struct arena *arena; /* for names */
	void **memo; /* may be NULL; where an adapter's provider keeps its work between descriptions
	              */
	void *context;
	void (*found_point)(void *context, const struct probe_point *point);
	void (*found_site)(void *context, const struct probe_site *site);
	void (*notice)(void *context, const char *text);
	/* Why the description has no probe here, should it have none elsewhere. */
	void (*missed)(void *context, const char *tag, const char *reason);
};

struct provider {
	/* The description's module has matched. */
	void (*find_points)(const struct module_search *search,
	                    const struct probe_description *description);
	/* Only the arguments in the mask need locations. */
	int (*find_sites)(const struct module_search *search, const struct probe_point *point,
	                  uint32_t used_arguments, struct error *err);
};

extern const struct provider pid_provider, usdt_provider;

void providers_find_points(const struct module_search *search,
                           const struct probe_description *description);
/* Only those of the provider that an adapter has brought for the module. */
void providers_find_adapted_points(const struct module_search *search,
                                   const struct probe_description *description);

bool provider_module_matches(const char *pattern, const struct module *module);
/* An empty pattern matches all. */
bool glob_matches(const char *pattern, const char *text);
/* A USDT probe's name, given with dashes, also answers to its spelling with "__". */
bool probe_name_matches(const char *pattern, const char *name);
/* For a provider that each process has, under its base name and the pid. */
bool provider_matches(const char *pattern, const char *base, pid_t pid);
bool provider_matches_any_pid(const char *pattern, const char *base);
/* Whether some process might have a provider of this name. */
bool provider_may_be_per_process(const char *pattern);
/* The digits at the end of a description's provider. */
const char *provider_pid_digits(const char *pattern);
/* The process that they name, as in pid1234, or 0. */
pid_t provider_described_pid(const char *pattern);
bool provider_is_in_kernel(const char *name);
