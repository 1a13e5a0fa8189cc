/* <dscope/modules.h>, over src/modules. */
#include "modules/modules.h"

#include <dscope/modules.h>

#include "lib/attempt.h"

struct dscope_modules {
	struct modules modules;
	bool is_broken; /* memory ran out, so a table may be half built */
};

struct dscope_module {
	struct loaded_module loaded;
};

struct call {
	struct modules *modules;
	pid_t pid;
	const char *name;
	struct location location;
};

static int read_modules(void *context, struct error *err)
{
	struct call *call = context;
	return modules_read(call->modules, call->pid, err);
}

static int find_name(void *context, struct error *err)
{
	struct call *call = context;
	return modules_find_name(call->modules, call->name, &call->location, err);
}

static int find_address(void *context, struct error *err)
{
	struct call *call = context;
	return modules_find_address(call->modules, call->location.address, &call->location, err);
}

static int reject(int code, const char *why, dscope_error **error)
{
	struct failure failure;
	int result = failure_set(&failure, code, "%s", why);
	failure_publish(&failure, error);
	return result;
}

static int perform(dscope_modules *modules, attempt_work *work, struct call *call,
                   dscope_error **error)
{
	struct failure failure;
	if (!modules)
		return reject(EINVAL, "the list of modules is NULL", error);
	if (modules->is_broken)
		return reject(ENOMEM, "memory ran out earlier; create a new list of modules",
		              error);
	call->modules = &modules->modules;
	if (attempt(work, call, &failure) == 0)
		return 0;
	modules->is_broken = failure.code == ENOMEM;
	failure_publish(&failure, error);
	return -1;
}

dscope_modules *dscope_modules_create(pid_t pid, dscope_error **error)
{
	dscope_modules *modules = calloc(1, sizeof *modules);
	if (!modules)
		reject(ENOMEM, "out of memory", error);
	else if (perform(modules, read_modules, &(struct call){ .pid = pid }, error) == 0)
		return modules;
	dscope_modules_destroy(modules);
	return NULL;
}

void dscope_modules_destroy(dscope_modules *modules)
{
	if (modules)
		modules_deinit(&modules->modules);
	free(modules);
}

size_t dscope_modules_count(const dscope_modules *modules)
{
	return modules ? modules->modules.list.count : 0;
}

const dscope_module *dscope_modules_get(const dscope_modules *modules, size_t index)
{
	return index < dscope_modules_count(modules)
	               ? (const dscope_module *)modules->modules.list.items[index]
	               : NULL;
}

const char *dscope_module_name(const dscope_module *module)
{
	return module ? module->loaded.path : "";
}

uint64_t dscope_module_relocation(const dscope_module *module)
{
	return module ? module->loaded.bias : 0;
}

uint64_t dscope_module_text_start(const dscope_module *module)
{
	return module ? module->loaded.text.start : 0;
}

uint64_t dscope_module_text_size(const dscope_module *module)
{
	return module ? module->loaded.text.end - module->loaded.text.start : 0;
}

const char *dscope_module_build_id(const dscope_module *module)
{
	return module && module->loaded.build_id ? module->loaded.build_id : "";
}

int dscope_modules_find_name(dscope_modules *modules, const char *name, uint64_t *address,
                             dscope_error **error)
{
	struct call call = { .name = name };
	if (!name)
		return reject(EINVAL, "the name is NULL", error);
	if (perform(modules, find_name, &call, error) < 0)
		return -1;
	if (address)
		*address = call.location.address;
	return 0;
}

const dscope_module *dscope_modules_find_address(dscope_modules *modules, uint64_t address,
                                                 const char **symbol, uint64_t *offset,
                                                 dscope_error **error)
{
	struct call call = { .location.address = address };
	if (perform(modules, find_address, &call, error) < 0)
		return NULL;
	if (symbol)
		*symbol = call.location.symbol;
	if (offset)
		*offset = call.location.offset;
	return (const dscope_module *)call.location.module;
}
