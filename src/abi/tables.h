/* The insides of rings and tables: between the runtime and the tracer, not for generated code.
 * Each is written in such an order that a thread may die after any store. */
#pragma once

#include <stdint.h>

#include "abi/area.h"

/* Followed by actions, each a word with its index and then its values. */
struct record_header {
	uint64_t time;
	uint32_t size; /* with this header */
	uint32_t probe;
	int32_t pid, tid;
	uint32_t clause;
	uint16_t cpu;
	uint16_t fault; /* if not 0, its value follows, and no action */
};

/* Enough for those that the runtime makes itself: a fault, a commit or a discard. */
#define RUNTIME_RECORD_WORDS 2

/* Names one use of a speculation's id, from speculation() to its commit or discard. */
#define SPECULATION_TOKEN(id, generation) ((uint64_t)(generation) << 32 | (id))
#define SPECULATION_ID(token) ((uint32_t)(token))
#define SPECULATION_GENERATION(token) ((uint32_t)((token) >> 32))

static inline uint64_t record_size_max(const struct program_desc *program)
{
	uint64_t least = RUNTIME_RECORD_WORDS * sizeof(uint64_t);
	return sizeof(struct record_header) +
	       (program->record_max > least ? program->record_max : least);
}

/* A lane has two banks, each a run of aggregation entries: this header, the key, the row. The
 * thread appends to one, and hands it over when it is full. The same key may occur twice. */
union entry_header {
	struct {
		uint16_t shape;
		uint16_t words; /* of the whole entry */
		uint32_t hash;
	};
	uint64_t word;
};

/* The low half of an entry's header, from an AGGREGATE_SELECTOR. */
#define ENTRY_KIND(selector, key_words) ((uint32_t)((selector) + ((1 + (key_words)) << 16)))
#define ENTRY_KIND_WORDS(kind) ((kind) >> 16)

/* A lane's index has slots of 32 bits. Each is 0, or tells where an entry of the current bank
 * ends, in words from the start of the first bank. A search begins at the hash, masked. */

/* Targets leave this part of a ring or bank to the supervisor, which cannot wait. */
#define RESERVE_SHARE 16
#define INDEX_SLOTS_MIN 1024
#define ARRAY_SIZE_CLASSES 32

/* Followed by the buckets, then the heap. Links count words from the heap's start, plus one. */
struct array_table {
	uint64_t lock; /* 0, or a serial number above the holder's lane number plus one */
	uint32_t heap_used;
	uint32_t seal; /* in the global table */
	uint32_t free_lists[ARRAY_SIZE_CLASSES];
	uint32_t buckets[];
};

static inline uint64_t array_heap_offset(const struct array_layout *layout)
{
	return sizeof(struct array_table) + layout->bucket_count * sizeof(uint32_t);
}

/* Offsets of NUL-terminated names within the probe text. */
struct probe_entry {
	uint32_t parts[PROBE_PART_COUNT];
};

#define PROBE_TEXT_SIZE (1u << 26)
#define PROBE_PER_PROCESS (1u << 31) /* in the provider's offset */

#define HASH_FACTOR 0x9e3779b97f4a7c15u
#define HASH_OTHER_FACTOR 0xd6e8feb86659fd93u

static inline uint64_t hash_begin(uint64_t seed)
{
	return seed * HASH_OTHER_FACTOR;
}

static inline uint32_t hash_end(uint64_t hash)
{
	return (hash * HASH_OTHER_FACTOR) >> 32;
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	unsigned __int128 product = (unsigned __int128)(hash ^ word) * HASH_FACTOR;
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint32_t hash_words(uint64_t seed, const uint64_t *words, uint64_t count)
{
	uint64_t hash = hash_begin(seed);
	for (uint64_t i = 0; i < count; i++)
		hash = hash_mix(hash, words[i]);
	return hash_end(hash);
}

static inline uint64_t clock_from_ticks(const struct clock *clock, uint64_t ticks)
{
	return clock->base +
	       (uint64_t)((__int128)(int64_t)(ticks - clock->base_ticks) * (int64_t)clock->scale >>
	                  32);
}
