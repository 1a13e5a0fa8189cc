/* Answers questions about a module's code through the CPU's analysis. */
#include "patch/module.h"

struct patch_module *patch_module_create(struct image *image)
{
	struct patch_module *module = xcalloc(1, sizeof *module);
	module->image = image;
	return module;
}

void patch_module_destroy(struct patch_module *module)
{
	if (module)
		code_deinit(&module->code);
	free(module);
}

struct code *patch_module_code(struct patch_module *module)
{
	if (!module->code.image)
		code_init(&module->code, module->image);
	return &module->code;
}

int patch_module_exits(struct patch_module *module, const struct image_function *function,
                       const struct patch_exit **exits, size_t *count, struct error *err)
{
	const struct body *body = code_body(patch_module_code(module), function);
	if (body->flaw || body->exit_flaw)
		return error_set(err, "%s", body->flaw ? body->flaw : body->exit_flaw);
	*exits = body->exits.items;
	*count = body->exits.count;
	return 0;
}

int patch_module_extent(struct patch_module *module, const struct image_function *function,
                        struct image_range *out, struct error *err)
{
	const struct body *body = code_body(patch_module_code(module), function);
	if (body->flaw)
		return error_set(err, "%s", body->flaw);
	*out = body->parts.items[0];
	return 0;
}

int patch_module_instruction(struct patch_module *module, uint64_t address, struct image_range *out,
                             struct error *err)
{
	struct code *code = patch_module_code(module);
	const struct instruction *found =
		code->flaw ? NULL : code_instruction_holding(code, address);
	const char *flaw = code_flaw_at(code, found ? found->address : address);
	if (flaw || !found)
		return error_set(err, "%s", flaw);
	*out = (struct image_range){ found->address, instruction_end(found) };
	return 0;
}

int patch_module_site_before(struct patch_module *module, struct patch_site *site,
                             struct error *err)
{
	const char *flaw = code_site_before(patch_module_code(module), site);
	return flaw ? error_set(err, "%s", flaw) : 0;
}

const struct image_function *const *patch_module_implementations(struct patch_module *module,
                                                                 const struct image_function *ifunc,
                                                                 size_t *count)
{
	return code_implementations(patch_module_code(module), ifunc, count);
}

const struct patch_syscall *patch_module_syscalls(struct patch_module *module, size_t *count)
{
	return code_syscalls(patch_module_code(module), count);
}
