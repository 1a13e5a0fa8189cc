#include "trace/signature.h"

#include <string.h>

#include "adapter/adapter.h"
#include "provider/fixed.h"
#include "provider/provider.h"

static char *declared_type_name(const struct adapter_probe *probe, unsigned index)
{
	const char *rest = probe->arguments ? probe->arguments : "";
	for (; index && *rest; index--) {
		rest += strcspn(rest, ",");
		rest += strspn(rest, ", ");
	}
	return *rest ? xasprintf("%.*s", (int)strcspn(rest, ","), rest) : NULL;
}

static enum argument_type type_called(const char *name)
{
	static const struct {
		const char *name;
		enum argument_type type;
	} types[] = {
		{ "string", ARGUMENT_STRING },   { "char *", ARGUMENT_CHARS },
		{ "int", ARGUMENT_INT },         { "int32_t", ARGUMENT_INT },
		{ "uint8_t", ARGUMENT_INT },     { "uint16_t", ARGUMENT_INT },
		{ "uint32_t", ARGUMENT_UINT },   { "unsigned int", ARGUMENT_UINT },
		{ "uint64_t", ARGUMENT_UINT64 }, { "uintptr_t", ARGUMENT_UINT64 },
	};
	if (!name)
		return ARGUMENT_NONE;
	for (size_t i = 0; i < ARRAY_LENGTH(types); i++)
		if (strcmp(types[i].name, name) == 0)
			return types[i].type;
	return strchr(name, '*') ? ARGUMENT_POINTER : ARGUMENT_INT64;
}

static bool is_named_with_pid(const char *pattern, const char *provider)
{
	size_t length = strlen(provider);
	return strncmp(pattern, provider, length) == 0 &&
	       !pattern[length + strspn(pattern + length, "0123456789*")];
}

/* By name and a pid or '*'. A wider pattern may match providers whose types nobody knows. */
static const struct adapter *adapter_named_by(const char *pattern)
{
	for (size_t i = 0; adapters[i]; i++)
		if (adapters[i]->probes && is_named_with_pid(pattern, adapters[i]->supply.provider))
			return adapters[i];
	return NULL;
}

struct fixed_search {
	const struct probe_description *description;
	bool has_match;
};

static void note_match(void *context, const struct fixed_probe *probe)
{
	struct fixed_search *search = context;
	search->has_match |= fixed_matches(probe, search->description);
}

static bool may_be_static(const struct probe_description *description)
{
	const char *provider = description->provider;
	struct fixed_search search = { description, false };
	struct fixed_probe timed;
	if (!provider_may_be_per_process(provider) || fixed_make_timed(description, &timed) ||
	    is_named_with_pid(provider, "pid"))
		return false;
	fixed_visit_all(note_match, &search);
	return !search.has_match;
}

enum argument_type signature_argument_type(const struct probe_description *description,
                                           unsigned index)
{
	const struct adapter *adapter = adapter_named_by(description->provider);
	enum argument_type all = description_argument_type(description, index);
	bool has_match = false;
	for (size_t i = 0; adapter && adapter->probes[i].name; i++) {
		if (!probe_name_matches(description->name, adapter->probes[i].name))
			continue;
		char *name = declared_type_name(&adapter->probes[i], index);
		all = has_match ? argument_type_merge(all, type_called(name)) : type_called(name);
		has_match = true;
		free(name);
	}
	return has_match || !may_be_static(description) ? all : ARGUMENT_OF_MODULE;
}

char *signature_type_name(const struct probe_names *probe, unsigned index)
{
	const struct adapter *adapter = adapter_named_by(probe->provider);
	for (size_t i = 0; adapter && adapter->probes[i].name; i++)
		if (strcmp(adapter->probes[i].name, probe->name) == 0)
			return declared_type_name(&adapter->probes[i], index);
	const char *name = probe_argument_type_name(probe, index);
	return name ? xstrdup(name) : NULL;
}
