#include "base/map.h"

#include <string.h>

#include "base/alloc.h"

static uint64_t hash_bytes(const uint8_t *bytes, size_t size)
{
	uint64_t hash = size;
	for (size_t at = 0; at < size; at += 8) {
		uint64_t word = 0;
		memcpy(&word, bytes + at, size - at < 8 ? size - at : 8);
		hash = (hash ^ word) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 32;
	}
	return hash;
}

/* The entry that holds the key, or the free one where it belongs. */
static struct map_entry *find(const struct map *map, const void *key, size_t size, uint64_t hash)
{
	for (size_t index = hash;; index++) {
		struct map_entry *entry = &map->entries[index & (map->capacity - 1)];
		if (!entry->key || (entry->hash == hash && entry->key_size == size &&
		                    (size == 0 || memcmp(entry->key, key, size) == 0)))
			return entry;
	}
}

static void grow(struct map *map)
{
	struct map old = *map;
	size_t capacity = old.capacity ? old.capacity * 2 : 16;
	map->entries = xcalloc(capacity, sizeof *map->entries);
	map->capacity = capacity;
	map_for_each(entry, &old)
		*find(map, entry->key, entry->key_size, entry->hash) = *entry;
	free(old.entries);
}

void *map_get(const struct map *map, const void *key, size_t key_size)
{
	return map->count ? find(map, key, key_size, hash_bytes(key, key_size))->value : NULL;
}

void map_put(struct map *map, const void *key, size_t key_size, void *value)
{
	if (map->count * 2 >= map->capacity)
		grow(map);
	uint64_t hash = hash_bytes(key, key_size);
	struct map_entry *entry = find(map, key, key_size, hash);
	if (!entry->key) {
		*entry = (struct map_entry){ xmemdup(key, key_size), key_size, hash, NULL };
		map->count++;
	}
	entry->value = value;
}

void map_remove(struct map *map, const void *key, size_t key_size)
{
	if (!map->count)
		return;
	struct map_entry *removed = find(map, key, key_size, hash_bytes(key, key_size));
	if (!removed->key)
		return;
	free(removed->key);
	map->count--;
	/* Entries that probed past the gap move back into it, so no tombstone is needed. */
	size_t mask = map->capacity - 1, gap = (size_t)(removed - map->entries);
	for (size_t at = (gap + 1) & mask; map->entries[at].key; at = (at + 1) & mask) {
		if (((at - map->entries[at].hash) & mask) >= ((at - gap) & mask)) {
			map->entries[gap] = map->entries[at];
			gap = at;
		}
	}
	map->entries[gap] = (struct map_entry){ 0 };
}

struct map_entry *map_next(const struct map *map, const struct map_entry *previous)
{
	size_t index = previous ? (size_t)(previous - map->entries) + 1 : 0;
	for (; index < map->capacity; index++)
		if (map->entries[index].key)
			return &map->entries[index];
	return NULL;
}

void map_deinit(struct map *map)
{
	map_for_each(entry, map)
		free(entry->key);
	free(map->entries);
	*map = (struct map){ 0 };
}
