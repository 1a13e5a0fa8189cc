/* The providers that a program declares itself, in .note.stapsdt. */
#include <string.h>

#include "provider/provider.h"

static const char *with_dashes(struct arena *arena, const char *name)
{
	char *shown = arena_strdup(arena, name), *end = shown;
	for (; *name; name++) {
		bool is_dash = name[0] == '_' && name[1] == '_';
		*end++ = (char)(is_dash ? '-' : *name);
		name += is_dash;
	}
	*end = '\0';
	return shown;
}

bool probe_name_matches(const char *pattern, const char *name)
{
	struct arena arena = { 0 };
	bool matches = glob_matches(pattern, name) ||
	               (strstr(pattern, "__") && glob_matches(with_dashes(&arena, pattern), name));
	arena_deinit(&arena);
	return matches;
}

/* So that nothing fires twice. */
static bool is_supplied_by_adapter(const struct module *module, const struct image_usdt *note)
{
	size_t count;
	if (module->host || !module->adaptation.guest)
		return false;
	const struct image_usdt *notes = image_usdt_notes(module->adaptation.guest->image, &count);
	for (size_t i = 0; i < count; i++)
		if (strcmp(notes[i].provider, note->provider) == 0 &&
		    strcmp(notes[i].name, note->name) == 0)
			return true;
	return false;
}

/* lld and mold keep the note of a function that they remove, with an address in other code. A
 * snapshot may show another tracer's patch in place of the nop. */
static bool is_stale(struct image *image, const struct image_usdt *note)
{
	size_t size;
	const uint8_t *code = image_bytes(image, note->address, &size);
	return code && !image_is_snapshot(image) && !usdt_is_site(code, size);
}

static void match_note(const struct module_search *search,
                       const struct probe_description *description, const struct image_usdt *note)
{
	struct image *image = search->module->file->image;
	const char *provider = with_dashes(search->arena, note->provider);
	const char *name = with_dashes(search->arena, note->name);
	if (!provider_matches(description->provider, provider, search->pid) ||
	    !probe_name_matches(description->name, name) ||
	    is_supplied_by_adapter(search->module, note) || is_stale(image, note))
		return;
	const struct image_function *function = image_function_at(image, note->address);
	const char *symbol = function ? function->names[0] : "";
	const struct probe_point point = {
		.provider = &usdt_provider,
		.names = { provider, search->module->name, image_demangle(image, symbol), name,
		           true },
		.place = note,
	};
	if (glob_matches(description->function, symbol) ||
	    glob_matches(description->function, point.names.function))
		search->found_point(search->context, &point);
}

/* BEGIN and its kin name neither a provider nor a module. */
static bool may_mean_static_probes(const struct module_search *search,
                                   const struct probe_description *description)
{
	if (!*description->provider)
		return *description->module;
	return strncmp(description->provider, "pid", 3) != 0 ||
	       !provider_matches(description->provider, "pid", search->pid);
}

static void find_points(const struct module_search *search,
                        const struct probe_description *description)
{
	size_t count;
	struct image *image = search->module->file->image;
	const struct image_usdt *notes = image_usdt_notes(image, &count);
	for (size_t i = 0; i < count; i++)
		match_note(search, description, &notes[i]);
	if (!image_is_snapshot(image) || !may_mean_static_probes(search, description))
		return;
	const char *why = image_why_incomplete(image);
	if (why)
		search->notice(search->context, why);
}

static int resolve(void *context, const char *name, bool is_thread_local, int64_t *value,
                   struct error *err)
{
	const struct module *module = context;
	struct image_symbol symbol;
	if (is_thread_local ? !image_find_thread_symbol(module->file->image, name, value)
	                    : !image_find_symbol(module->file->image, name, &symbol))
		return error_set(
			err, "there is no symbol %s; a stripped module needs its debug file", name);
	if (is_thread_local)
		return 0;
	if (symbol.is_ambiguous)
		return error_set(err, "several symbols are called %s", name);
	*value = (int64_t)(symbol.address + module->bias);
	return 0;
}

static int find_sites(const struct module_search *search, const struct probe_point *point,
                      uint32_t used_arguments, struct error *err)
{
	const struct image_usdt *note = point->place;
	const struct symbol_resolver resolver = { resolve, (void *)search->module };
	struct probe_site site = { .kind = PATCH_BEFORE,
		                   .address = note->address,
		                   .semaphore = note->semaphore };
	for (unsigned i = 0; i < PROBE_ARGS_MAX; i++)
		if (used_arguments >> i & 1 &&
		    location_from_usdt(note->operands, i, &resolver, &site.args[i], err) < 0)
			search->notice(search->context,
			               arena_printf(search->arena,
			                            "arg%u of %s:::%s in %s cannot be read: %s", i,
			                            point->names.provider, point->names.name,
			                            search->module->name, err->message));
	search->found_site(search->context, &site);
	return 0;
}

const struct provider usdt_provider = { find_points, find_sites };
