/* The pid provider: the entry and the return of every function that has a symbol. */
#include "provider/pid.h"

#include <string.h>

enum variant {
	ENTRY,
	RETURN,
	VARIANTS
};

static const char *const variant_names[] = { "entry", "return" };

struct query {
	const struct module_search *search;
	struct image *image;
	const char *pattern;
	bool wants[VARIANTS];
	const char *offsets; /* their pattern, or NULL */
};

/* "f(int) const" answers to "f" too, as a description can hold no parentheses. */
static bool matches_without_parameters(const char *pattern, const char *demangled)
{
	const char *at = strrchr(demangled, ')');
	for (int depth = 0; at && at > demangled; at--) {
		depth += (*at == ')') - (*at == '(');
		if (depth == 0)
			break;
	}
	if (!at || at == demangled)
		return false;
	char *bare = xasprintf("%.*s", (int)(at - demangled), demangled);
	bool matches = glob_matches(pattern, bare);
	free(bare);
	return matches;
}

/* The first of the function's names that matches in either spelling, demangled, or NULL. */
static const char *matching_name(const struct query *query, const struct image_function *function)
{
	for (size_t i = 0; i < function->name_count; i++) {
		const char *name = function->names[i], *shown = image_demangle(query->image, name);
		if (glob_matches(query->pattern, name))
			return shown;
		if (shown != name && (glob_matches(query->pattern, shown) ||
		                      matches_without_parameters(query->pattern, shown)))
			return shown;
	}
	return NULL;
}

static void report(const struct query *query, const struct image_function *code, const char *name)
{
	const struct module_search *search = query->search;
	for (int variant = 0; variant < VARIANTS; variant++) {
		const struct probe_point point = {
			.provider = &pid_provider,
			.names = { "pid", search->module->name, name, variant_names[variant],
			           true },
			.place = code,
			.variant = variant,
		};
		if (query->wants[variant])
			search->found_point(search->context, &point);
	}
	if (query->offsets)
		offsets_find_points(search, code, name, query->offsets);
}

/* Probing all that the resolver can choose from needs no call into the target. */
static void report_ifunc(const struct query *query, const struct image_function *ifunc,
                         const char *name)
{
	const struct module_search *search = query->search;
	size_t count;
	const struct image_function *const *implementations =
		patch_module_implementations(search->module->file->code, ifunc, &count);
	for (size_t i = 0; i < count; i++)
		report(query, implementations[i], name);
	if (count == 0 && strcmp(query->pattern, name) == 0)
		search->notice(search->context,
		               arena_printf(search->arena,
		                            "%s`%s is chosen at run time from another module, such "
		                            "as linux-vdso; probe it there",
		                            search->module->name, name));
}

static void report_clones(const struct query *query, const struct image_function *function,
                          const char *name)
{
	const struct module_search *search = query->search;
	for (const struct image_function *clone = NULL;
	     (clone = image_next_clone(query->image, function, clone));)
		if (!matching_name(query, clone))
			search->notice(search->context,
			               arena_printf(search->arena,
			                            "%s`%s has a clone, %s, that is not probed, so "
			                            "calls may be missed; '%s*' matches both",
			                            search->module->name, name, clone->names[0],
			                            function->names[0]));
}

static void find_functions(const struct query *query, bool is_module_named)
{
	const struct module_search *search = query->search;
	size_t count;
	const char *name;
	bool is_found = false;
	const struct image_function *functions = image_functions(query->image, &count);
	/* IFUNCs first, so that a call shows as strlen rather than as __strlen_avx2. */
	for (size_t i = 0; i < count; i++)
		if (functions[i].is_ifunc && (name = matching_name(query, &functions[i]))) {
			report_ifunc(query, &functions[i], name);
			is_found = true;
		}
	for (size_t i = 0; i < count; i++) {
		if (functions[i].is_ifunc || !(name = matching_name(query, &functions[i])))
			continue;
		report(query, &functions[i], name);
		is_found = true;
		if (*query->pattern)
			report_clones(query, &functions[i], name);
	}
	const char *why = image_why_incomplete(query->image);
	if (why && (!is_found || !*query->pattern || strpbrk(query->pattern, "*?[")))
		search->notice(search->context, why);
	if (!is_found && is_module_named)
		search->missed(search->context, "D_PROC_FUNC",
		               arena_printf(search->arena, "%s has no function '%s'",
		                            search->module->name, query->pattern));
}

static void find_points(const struct module_search *search,
                        const struct probe_description *description)
{
	/* A description has to ask for these probes by name: there are so many. */
	if (strncmp(description->provider, "pid", 3) != 0 ||
	    !provider_matches(description->provider, "pid", search->pid))
		return;
	struct query query = { search,
		               search->module->file->image,
		               description->function,
		               { glob_matches(description->name, "entry"),
		                 glob_matches(description->name, "return") },
		               offsets_are_wanted(description) ? description->name : NULL };
	if (strcmp(description->function, "-") == 0)
		offsets_find_address(search, description->name);
	else if (query.wants[ENTRY] || query.wants[RETURN] || query.offsets)
		find_functions(&query, *description->module);
	else
		search->missed(search->context, "D_PROC_NAME",
		               "a pid probe's name is entry, return or a hexadecimal offset");
}

/* Go's own linker puts C functions among Go's, whose names all have a package and a dot. */
static enum convention convention_of(const struct image_go *go,
                                     const struct image_function *function)
{
	const char *suffix =
		function && function->name_count ? strrchr(function->names[0], '.') : NULL;
	if (!suffix || !image_range_holds(go->text, function->address))
		return CONVENTION_C;
	return go->uses_registers && strcmp(suffix, ".abi0") ? CONVENTION_GO : CONVENTION_GO_STACK;
}

struct probe_site pid_site_at(struct image *image, const struct image_function *function,
                              uint64_t address)
{
	const struct image_go *go = image_go(image);
	struct probe_site site = { .kind = PATCH_ENTRY, .address = address, .function = function };
	/* A goroutine's stack has no guard page, and little room to spare. */
	site.lacks_red_zone = image_range_holds(go->text, address);
	locations_at_entry(convention_of(go, function), site.args);
	return site;
}

static int find_sites(const struct module_search *search, const struct probe_point *point,
                      uint32_t used_arguments, struct error *err)
{
	struct image *image = search->module->file->image;
	const struct image_function *function = point->place;
	struct probe_site site = pid_site_at(image, function, function->address);
	(void)used_arguments;
	if (point->variant == ENTRY) {
		search->found_site(search->context, &site);
		return 0;
	}
	const struct patch_exit *exits;
	size_t count;
	if (patch_module_exits(search->module->file->code, site.function, &exits, &count, err) < 0)
		return -1;
	site.kind = PATCH_EXIT;
	locations_at_return(convention_of(image_go(image), function), site.args);
	for (size_t i = 0; i < count; i++) {
		site.address = exits[i].address;
		site.datum = (int32_t)exits[i].offset;
		search->found_site(search->context, &site);
	}
	return 0;
}

const struct provider pid_provider = { find_points, find_sites };
