/* The pid provider's probes on single instructions, which are named in hexadecimal. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "provider/pid.h"

static int find_sites(const struct module_search *search, const struct probe_point *point,
                      uint32_t used_arguments, struct error *err)
{
	const struct module_file *file = search->module->file;
	const struct image_function *function = image_function_at(file->image, point->variant);
	struct patch_site place = { .address = point->variant, .function = function };
	(void)used_arguments;
	if (patch_module_site_before(file->code, &place, err) < 0)
		return -1;
	struct probe_site site = pid_site_at(file->image, function, place.address);
	site.kind = place.kind;
	if (site.address)
		search->found_site(search->context, &site);
	return 0;
}

/* Its points are found by pid_provider. */
static const struct provider instruction_provider = { .find_sites = find_sites };

static bool parse_offset(const char *name, uint64_t *offset)
{
	char *end;
	*offset = strtoull(name, &end, 16);
	return isxdigit((unsigned char)*name) && !*end;
}

static bool matches_all(const char *pattern)
{
	return !pattern[strspn(pattern, "*")];
}

bool offsets_are_wanted(const struct probe_description *description)
{
	const char *name = description->name;
	uint64_t offset;
	/* Whoever asks for all of a library means its calls, not its million instructions. */
	if (matches_all(name))
		return !matches_all(description->function);
	return parse_offset(name, &offset) || strchr(name, '[') ||
	       !name[strspn(name, "0123456789abcdef*?")];
}

static void report(const struct module_search *search, const char *function, uint64_t base,
                   uint64_t address)
{
	const char *name = arena_printf(search->arena, "%" PRIx64, address - base);
	const struct probe_point point = {
		.provider = &instruction_provider,
		.names = { "pid", search->module->name, function, name, true },
		.place = search->module->file->image,
		.variant = address,
	};
	search->found_point(search->context, &point);
}

static void refuse(const struct module_search *search, const char *function, uint64_t offset,
                   const char *reason)
{
	search->missed(search->context, "D_PROC_OFF",
	               arena_printf(search->arena, "%s`%s has no instruction at %" PRIx64 ": %s",
	                            search->module->name, function, offset, reason));
}

static void find_one(const struct module_search *search, const char *function, uint64_t base,
                     uint64_t offset)
{
	struct image_range found;
	struct error err;
	if (patch_module_instruction(search->module->file->code, base + offset, &found, &err) < 0)
		refuse(search, function, offset, err.message);
	else if (found.start == base + offset)
		report(search, function, base, found.start);
	else
		refuse(search, function, offset,
		       arena_printf(search->arena, "the nearest start at %" PRIx64 " and %" PRIx64,
		                    found.start - base, found.end - base));
}

static void find_all(const struct module_search *search, const char *function,
                     struct image_range code, const char *pattern)
{
	struct patch_module *module = search->module->file->code;
	struct error ignored;
	char name[sizeof(uint64_t) * 2 + 1];
	for (struct image_range at = { .end = code.start };
	     at.end < code.end && patch_module_instruction(module, at.end, &at, &ignored) == 0;) {
		snprintf(name, sizeof name, "%" PRIx64, at.start - code.start);
		if (glob_matches(pattern, name))
			report(search, function, code.start, at.start);
	}
}

void offsets_find_points(const struct module_search *search, const struct image_function *function,
                         const char *name, const char *pattern)
{
	struct image_range code;
	struct error err;
	uint64_t offset;
	if (patch_module_extent(search->module->file->code, function, &code, &err) < 0)
		search->notice(search->context,
		               arena_printf(search->arena, "%s`%s has no probes at offsets: %s",
		                            search->module->name, name, err.message));
	else if (!parse_offset(pattern, &offset))
		find_all(search, name, code, pattern);
	else if (offset < code.end - code.start)
		find_one(search, name, code.start, offset);
	else
		refuse(search, name, offset,
		       arena_printf(search->arena, "the function ends at %" PRIx64,
		                    code.end - code.start));
}

void offsets_find_address(const struct module_search *search, const char *name)
{
	uint64_t address;
	if (!parse_offset(name, &address))
		search->missed(search->context, "D_PROC_NAME",
		               "the function '-' takes one hexadecimal address for a name");
	else if (!search->module->is_main)
		search->missed(search->context, "D_PROC_LIB",
		               "only the module a.out has the function '-'");
	else
		find_one(search, "-", 0, address);
}
