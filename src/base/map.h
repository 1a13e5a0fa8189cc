/* A hash table from byte strings to pointers. It keeps copies of its keys, and borrows the
 * values, which are never NULL. A zeroed one is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_entry {
	void *key;
	size_t key_size;
	uint64_t hash;
	void *value;
};

struct map {
	struct map_entry *entries;
	size_t count, capacity;
};

/* NULL when absent. */
void *map_get(const struct map *map, const void *key, size_t key_size);
void map_put(struct map *map, const void *key, size_t key_size, void *value);
void map_remove(struct map *map, const void *key, size_t key_size);
/* The entry after `previous`, or the first for NULL. Any change to the map ends a walk. */
struct map_entry *map_next(const struct map *map, const struct map_entry *previous);
void map_deinit(struct map *map);

#define map_for_each(entry, map)                                                                   \
	for (__auto_type entry = map_next(map, NULL); entry; (entry) = map_next(map, entry))
