/* Finds the probes of provider blocks that a description names. */
#include <fnmatch.h>
#include <string.h>

#include "lang/check.h"

/* A pid follows the provider's name, or a pattern that stands for one. */
static bool names_provider(const char *pattern, const char *name)
{
	size_t length = strlen(name);
	return strncmp(pattern, name, length) == 0 &&
	       strspn(pattern + length, "0123456789*?") == strlen(pattern + length);
}

static const char *with_underscores(struct compiler *compiler, const char *name)
{
	char *written = arena_alloc(&compiler->arena, 2 * strlen(name) + 1), *end = written;
	for (; *name; name++)
		end = *name == '-' ? mempcpy(end, "__", 2) : mempcpy(end, name, 1);
	return written;
}

probe_list declared_probes_matching(struct compiler *compiler,
                                    const struct probe_description *description)
{
	probe_list found = { 0 };
	const char *provider_pattern = with_underscores(compiler, description->provider);
	const char *name_pattern = with_underscores(compiler, description->name);
	vec_for_each(provider, &compiler->providers) {
		if (!names_provider(provider_pattern, provider->name))
			continue;
		for (size_t i = 0; i < provider->probe_count; i++)
			if (!*name_pattern ||
			    fnmatch(name_pattern, provider->probes[i].name, 0) == 0)
				list_push(compiler, &found, &provider->probes[i]);
	}
	return found;
}
