/* From a name to its address, and back. */
#include <inttypes.h>
#include <string.h>

#include "modules/internal.h"

struct query {
	const char *name;
	const char *module; /* NULL for any; it ends at the backquote before `name` */
};

struct answer {
	const struct loaded_module *module;
	struct image_definition definition;
	bool is_ambiguous;
};

/* "libc" and "libc.so" stand for "libc.so.6" too. */
static bool is_short_for(const char *text, size_t length, const char *name)
{
	return name && strncmp(name, text, length) == 0 && (!name[length] || name[length] == '.');
}

static bool is_wanted(const struct query *query, const struct loaded_module *module)
{
	if (!query->module)
		return true;
	size_t length = query->name - 1 - query->module;
	if (strncmp(query->module, "a.out`", length + 1) == 0 && image_is_program(module->image))
		return true;
	return is_short_for(query->module, length, module->path) ||
	       is_short_for(query->module, length, basename(module->path)) ||
	       is_short_for(query->module, length, image_soname(module->image));
}

const struct loaded_module *modules_find_global(const struct modules *modules, const char *name,
                                                struct image_definition *out)
{
	vec_for_each(module, &modules->global_scope)
		if (image_find_export((*module)->image, name, out))
			return *module;
	return NULL;
}

static struct answer search(const struct modules *modules, const struct query *query)
{
	struct image_definition found;
	const struct loaded_module *global =
		query->module ? NULL : modules_find_global(modules, query->name, &found);
	if (global)
		return (struct answer){ global, found, false };
	/* The vDSO's names must not hide those of a static program. */
	vec_for_each(module, &modules->list)
		if (!(*module)->is_vdso && is_wanted(query, *module) &&
		    image_find_export((*module)->image, query->name, &found))
			return (struct answer){ *module, found, false };
	vec_for_each(module, &modules->list) {
		if (!is_wanted(query, *module))
			continue;
		enum image_finding finding =
			image_find_definition((*module)->image, query->name, query->module, &found);
		if (finding != FOUND_NONE)
			return (struct answer){ *module, found, finding == FOUND_SEVERAL };
	}
	return (struct answer){ 0 };
}

static int explain_miss(const struct modules *modules, const struct query *query, struct error *err)
{
	bool has_module = false;
	vec_for_each(module, &modules->list) {
		struct image_definition old;
		if (!is_wanted(query, *module))
			continue;
		has_module = true;
		if (image_check((*module)->image, err) < 0) {
			errno = ENOEXEC;
			return error_wrap(err, "cannot tell where %s is: ", query->name);
		}
		if (image_find_definition((*module)->image, query->name, true, &old) != FOUND_NONE)
			return refuse(err, ENOENT,
			              "%s has only an old version, which dlsym does not find; ask "
			              "for %s`%s",
			              query->name, basename((*module)->path), query->name);
	}
	if (!query->module)
		return refuse(err, ENOENT, "no module has a symbol '%s'", query->name);
	int length = (int)(query->name - 1 - query->module);
	return has_module
	               ? refuse(err, ENOENT, "%.*s has no symbol '%s'", length, query->module,
	                        query->name)
	               : refuse(err, ENOENT, "no module '%.*s' is loaded", length, query->module);
}

int modules_find_name(const struct modules *modules, const char *name, struct location *out,
                      struct error *err)
{
	const char *backquote = strrchr(name, '`');
	struct query query = { backquote ? backquote + 1 : name, backquote ? name : NULL };
	if (!*query.name || backquote == name)
		return refuse(err, EINVAL, "'%s' is neither NAME nor MODULE`NAME", name);
	struct answer answer = search(modules, &query);
	const struct image_definition *found = &answer.definition;
	if (!answer.module)
		return explain_miss(modules, &query, err);
	if (answer.is_ambiguous)
		return refuse(err, ENOTUNIQ, "%s has several local symbols '%s'",
		              basename(answer.module->path), query.name);
	*out = (struct location){ found->value, answer.module, found->name, 0 };
	if (found->kind == DEFINITION_IFUNC)
		return ifunc_resolve(modules, answer.module, found, &out->address, err);
	if (found->kind == DEFINITION_THREAD_LOCAL)
		return thread_local_resolve(modules, answer.module, found, &out->address, err);
	if (found->kind == DEFINITION_PLAIN)
		out->address += answer.module->bias;
	return 0;
}

int modules_find_address(const struct modules *modules, uint64_t address, struct location *out,
                         struct error *err)
{
	const struct loaded_module *module = modules_at(modules, address);
	if (!module)
		return refuse(err, ENOENT, "0x%" PRIx64 " is in no module", address);
	struct image_definition found;
	*out = (struct location){ address, module, NULL, address - module->bias };
	if (image_definition_at(module->image, out->offset, &found)) {
		out->symbol = found.name;
		out->offset -= found.value;
	}
	return 0;
}
