#include "trace/module_types.h"

#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/map.h"
#include "lang/lang.h"
#include "x86_64/engine/location.h"

enum {
	NOTES_MAX = 16384,
	DECLARATIONS_MAX = 64 /* of one probe; all are compared, for each of its sites */
};

struct declaration {
	const struct declared_probe *probe;
	struct declaration *next;
};

struct module_types {
	struct arena arena;
	VEC(struct note *) notes;
	struct map declarations; /* by key_of */
	const char *flaw;
};

/* A dash is another spelling of two underscores. */
static struct buffer key_of(const char *provider, const char *name)
{
	struct buffer key = { 0 };
	char *joined = xasprintf("%s:%s", provider, name);
	for (const char *c = joined; *c; c++)
		buffer_append(&key, *c == '-' ? "__" : c, *c == '-' ? 2 : 1);
	free(joined);
	return key;
}

static void add_probe(struct module_types *types, const char *provider,
                      const struct declared_probe *probe)
{
	struct buffer key = key_of(provider, probe->name);
	struct declaration *own = arena_new(&types->arena, struct declaration);
	struct declaration *last = map_get(&types->declarations, key.bytes, key.size);
	own->probe = probe;
	if (!last)
		map_put(&types->declarations, key.bytes, key.size, own);
	for (int count = 1; last && count < DECLARATIONS_MAX; count++, last = last->next)
		if (!last->next) {
			last->next = own;
			break;
		}
	buffer_deinit(&key);
}

static int add_note(struct module_types *types, const char *text, size_t *room, struct error *err)
{
	struct note *note;
	size_t size = strlen(text), count;
	if (size > *room || types->notes.count == NOTES_MAX)
		return error_set(err, "a file may have %d notes, with %s of text", NOTES_MAX,
		                 SOURCE_SIZE_MAX_TEXT);
	*room -= size;
	if (note_create(text, size, &note, err) < 0)
		return -1;
	vec_push(&types->notes, note);
	const struct declared_provider *providers = note_providers(note, &count);
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < providers[i].probe_count; j++)
			add_probe(types, providers[i].name, &providers[i].probes[j]);
	return 0;
}

struct module_types *module_types_create(struct image *image)
{
	struct module_types *types = xcalloc(1, sizeof *types);
	size_t count, room = SOURCE_SIZE_MAX;
	const char *const *texts = image_declarations(image, &count);
	struct error err;
	for (size_t i = 0; i < count; i++)
		if (add_note(types, texts[i], &room, &err) < 0 && !types->flaw)
			types->flaw = arena_printf(&types->arena,
			                           "a note of argument types in %s is ignored: %s",
			                           basename(image_path(image)), err.message);
	return types;
}

void module_types_destroy(struct module_types *types)
{
	if (!types)
		return;
	vec_for_each(note, &types->notes)
		note_destroy(*note);
	vec_deinit(&types->notes);
	map_deinit(&types->declarations);
	arena_deinit(&types->arena);
	free(types);
}

const char *module_types_flaw(const struct module_types *types)
{
	return types->flaw;
}

struct note *const *module_types_notes(const struct module_types *types, size_t *count)
{
	*count = types->notes.count;
	return types->notes.items;
}

void module_types_find(const struct module_types *types, const struct image_usdt *probe,
                       static_probe_list *found)
{
	struct buffer key = key_of(probe->provider, probe->name);
	const struct declaration *each = map_get(&types->declarations, key.bytes, key.size);
	struct static_probe result = { 0 };
	buffer_deinit(&key);
	for (unsigned i = 0; i < PROBE_ARGS_MAX; i++)
		result.operands[i].size = (uint8_t)usdt_operand_size(probe->operands, i,
		                                                     &result.operands[i].is_signed);
	if (!each)
		vec_push(found, result);
	for (; each; each = each->next) {
		result.declaration = each->probe;
		vec_push(found, result);
	}
}
