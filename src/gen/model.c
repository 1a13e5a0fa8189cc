#include "gen/model.h"

#include <ctype.h>
#include <string.h>
#include <zlib.h>

#include "base/map.h"
#include "gen/declarations.h"

#define SITE_ARGUMENTS_MAX 12

/* gc__start of vm is VM_GC_START. */
static const char *macro_name(struct arena *arena, const char *provider, const char *probe)
{
	char *name = arena_printf(arena, "%s_%s", provider, probe), *to = name;
	for (const char *from = name; *from; from += strncmp(from, "__", 2) == 0 ? 2 : 1)
		*to++ = (char)toupper((unsigned char)*from);
	*to = '\0';
	return name;
}

static int check_parameters(const struct declared_probe *probe, struct error *err)
{
	if (probe->parameter_count > SITE_ARGUMENTS_MAX)
		return error_at(
			err, probe->position, "D_PROV_PRARGLEN",
			"probe %s has %zu parameters, and at most %d can be passed; put the "
			"rest in a struct, and pass its address",
			probe->name, probe->parameter_count, SITE_ARGUMENTS_MAX);
	for (size_t i = 0; i < probe->parameter_count; i++) {
		const struct type *type = probe->parameters[i].type;
		if (type_is_record(type) || (type_is_float(type) && type->size > sizeof(double)))
			return error_at(err, probe->parameters[i].position, "D_DECL_PROTO_TYPE",
			                "probe %s cannot take %s by value; pass its address",
			                probe->name, type->name);
	}
	return 0;
}

static int claim_macro(struct map *owners, const char *macro, const struct declared_probe *probe,
                       struct error *err)
{
	const struct declared_probe *owner = map_get(owners, macro, strlen(macro));
	if (owner)
		return error_at(err, probe->position, "D_DECL_IDRED",
		                "probe %s needs the macro %s, which is that of %s on line %u",
		                probe->name, macro, owner->name, owner->position.line);
	map_put(owners, macro, strlen(macro), (void *)probe);
	return 0;
}

static int add_probes(struct provider_model *model, const struct declared_provider *provider,
                      struct map *owners, struct error *err)
{
	struct arena *arena = &model->arena;
	for (size_t i = 0; i < provider->probe_count; i++) {
		const struct declared_probe *probe = &provider->probes[i];
		const char *macro = macro_name(arena, provider->name, probe->name);
		if (check_parameters(probe, err) < 0 ||
		    claim_macro(owners, macro, probe, err) < 0 ||
		    claim_macro(owners, arena_printf(arena, "%s_ENABLED", macro), probe, err) < 0)
			return -1;
		const char *semaphore =
			arena_printf(arena, "%s_%s_semaphore", provider->name, probe->name);
		vec_push(&model->probes,
		         (struct named_probe){ provider->name, probe, macro, semaphore });
	}
	return 0;
}

int provider_model_init(struct provider_model *model, const struct program *program,
                        struct error *err)
{
	*model = (struct provider_model){ 0 };
	struct map owners = { 0 };
	int result = 0;
	for (size_t i = 0; result == 0 && i < program->provider_count; i++)
		result = add_probes(model, &program->providers[i], &owners, err);
	map_deinit(&owners);
	if (result < 0 || declarations_put(&model->declarations, program, err) < 0)
		return -1;
	struct buffer *text = &model->declarations;
	model->signature = arena_printf(&model->arena, "dscope_providers_%08lx_%zx",
	                                crc32_z(0, text->bytes, text->size), text->size);
	return 0;
}

void provider_model_deinit(struct provider_model *model)
{
	vec_deinit(&model->probes);
	buffer_deinit(&model->declarations);
	arena_deinit(&model->arena);
}
