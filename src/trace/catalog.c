#include "trace/catalog.h"

#include <string.h>

#include "base/buffer.h"

struct entry {
	struct probe_names names;
	uint32_t id;
	char text[];
};

static const char *next_string(const char *text)
{
	return text + strlen(text) + 1;
}

uint32_t catalog_add(struct catalog *catalog, const struct probe_names *names)
{
	const char *const fields[] = { names->provider, names->module, names->function,
		                       names->name };
	struct buffer key = { 0 };
	for (size_t i = 0; i < ARRAY_LENGTH(fields); i++)
		buffer_append(&key, fields[i], strlen(fields[i]) + 1);
	buffer_put_u8(&key, names->per_process);

	struct entry *entry = map_get(&catalog->ids, key.bytes, key.size);
	if (!entry) {
		entry = arena_alloc(&catalog->arena, sizeof *entry + key.size);
		entry->names.provider = memcpy(entry->text, key.bytes, key.size);
		entry->names.module = next_string(entry->names.provider);
		entry->names.function = next_string(entry->names.module);
		entry->names.name = next_string(entry->names.function);
		entry->names.per_process = names->per_process;
		vec_push(&catalog->probes, &entry->names);
		entry->id = (uint32_t)catalog->probes.count;
		map_put(&catalog->ids, key.bytes, key.size, entry);
	}
	buffer_deinit(&key);
	return entry->id;
}

void catalog_skip_id(struct catalog *catalog)
{
	vec_push(&catalog->probes, NULL);
}

const struct probe_names *catalog_names(const struct catalog *catalog, uint32_t id)
{
	return id > 0 && id <= catalog->probes.count ? catalog->probes.items[id - 1] : NULL;
}

void catalog_set_fields(struct catalog *catalog, uint32_t id, const char *fields)
{
	if (*fields)
		map_put(&catalog->fields, &id, sizeof id, (void *)fields);
}

const char *catalog_fields(const struct catalog *catalog, uint32_t id)
{
	return map_get(&catalog->fields, &id, sizeof id);
}

const struct catalog_miss *catalog_find_miss(const struct catalog *catalog, size_t description)
{
	vec_for_each(miss, &catalog->misses)
		if (miss->description == description)
			return miss;
	return NULL;
}

static int compare_matches(const void *a, const void *b)
{
	const struct catalog_match *left = a, *right = b;
	if (left->description != right->description)
		return left->description < right->description ? -1 : 1;
	if (left->pid != right->pid)
		return left->pid < right->pid ? -1 : 1;
	return (left->probe > right->probe) - (left->probe < right->probe);
}

void catalog_sort_matches(struct catalog *catalog)
{
	size_t kept = 0;
	vec_sort(&catalog->matches, compare_matches);
	vec_for_each(match, &catalog->matches)
		if (kept == 0 || compare_matches(match, &catalog->matches.items[kept - 1]) != 0)
			catalog->matches.items[kept++] = *match;
	catalog->matches.count = kept;
}

void catalog_deinit(struct catalog *catalog)
{
	arena_deinit(&catalog->arena);
	map_deinit(&catalog->ids);
	map_deinit(&catalog->fields);
	vec_deinit(&catalog->probes);
	vec_deinit(&catalog->matches);
	vec_deinit(&catalog->misses);
}
