/* Associative arrays: one chained hash table for all the global ones, under a lock, and one in each
 * lane for its thread's. Every change takes effect with a single store, so a thread that dies in
 * here leaks one element at worst, and its lock is all that needs repair. */
#include "runtime/guest.h"

struct element {
	uint32_t next;
	uint32_t size_class;
	uint64_t tag;     /* the hash, the key's length and the array */
	uint64_t words[]; /* the key, then the value */
};

#define ELEMENT_HEADER_WORDS (sizeof(struct element) / 8)

/* One look-up, from the lock to its release. */
struct access {
	struct context *context;
	struct array_table *table;
	uint64_t *heap;
	uint32_t heap_words;
	bool locked;
	const uint64_t *key;
	uint64_t key_words, tag;
	uint32_t *link;          /* what leads to the element, or where a new one goes */
	struct element *element; /* NULL when absent */
	uint64_t value_room;     /* its words after the key */
};

/* 4, 6, 8, 12, 16, 24 ... */
static uint64_t class_words(uint32_t size_class)
{
	return (uint64_t)(2 + size_class % 2) << (size_class / 2 + 1);
}

/* NULL for the end of a chain, and for a link that leaves the heap. */
static struct element *element_at(const struct access *access, uint32_t link, uint64_t *words)
{
	uint64_t position = (uint32_t)(link - 1);
	if (position + ELEMENT_HEADER_WORDS > access->heap_words)
		return NULL;
	struct element *element = (struct element *)(access->heap + position);
	*words = class_words(shared_load(element->size_class) % ARRAY_SIZE_CLASSES);
	return position + *words <= access->heap_words ? element : NULL;
}

static uint32_t link_to(const struct access *access, const struct element *element)
{
	return (const uint64_t *)element - access->heap + 1;
}

static void search(struct access *access, uint32_t *bucket)
{
	uint64_t value_start = ELEMENT_HEADER_WORDS + access->key_words;
	uint32_t *link = bucket;
	access->link = bucket;
	access->element = NULL;
	for (uint32_t steps = access->heap_words / class_words(0); steps; steps--) {
		uint64_t words;
		struct element *element = element_at(access, shared_load(*link), &words);
		if (!element)
			return;
		if (element->tag == access->tag && words > value_start &&
		    same_words(element->words, access->key, access->key_words)) {
			access->link = link;
			access->element = element;
			access->value_room = words - value_start;
			return;
		}
		link = &element->next;
	}
}

/* Counts a drop if it fails. */
static bool access_begin(struct access *access, uint32_t array, const uint64_t *key,
                         const uint64_t *key_end)
{
	struct context *context = current_context();
	const struct layout *layout = &context->runtime.layout;
	bool global = !(array & ARRAY_THREAD_LOCAL);
	const struct array_layout *place = global ? &layout->global_arrays : &layout->thread_arrays;
	struct array_table *table =
		global ? from_area(context, place->offset) : from_gs(context, place->offset);
	uint32_t hash = hash_words(array, key, key_end - key);

	access->context = context;
	access->table = table;
	access->heap = (uint64_t *)((char *)table + array_heap_offset(place));
	access->heap_words = place->heap_words;
	access->locked = global;
	access->key = key;
	access->key_words = key_end - key;
	access->tag = (uint64_t)hash << 32 | access->key_words << 16 | (uint16_t)array;
	if (global && !lock_acquire(context, table)) {
		count_drop(context, DROP_VARIABLE);
		return false;
	}
	search(access, &table->buckets[hash & (place->bucket_count - 1)]);
	return true;
}

static void access_end(const struct access *access)
{
	if (access->locked)
		shared_store(access->table->lock, 0);
}

static uint64_t *value_of(const struct access *access)
{
	return access->element->words + access->key_words;
}

static struct element *take_free(const struct access *access, uint32_t size_class, uint64_t need)
{
	uint32_t *list = &access->table->free_lists[size_class];
	uint64_t words;
	struct element *element = element_at(access, shared_load(*list), &words);
	if (!element || words < need)
		return NULL;
	shared_store(*list, element->next);
	return element;
}

static struct element *take_fresh(const struct access *access, uint32_t size_class)
{
	uint64_t used = shared_load(access->table->heap_used);
	if (used + class_words(size_class) > access->heap_words)
		return NULL;
	shared_store(access->table->heap_used, used + class_words(size_class));
	struct element *element = (struct element *)(access->heap + used);
	element->size_class = size_class;
	return element;
}

static struct element *allocate(const struct access *access, uint64_t words)
{
	uint32_t size_class = 0;
	while (class_words(size_class) < words)
		if (++size_class == ARRAY_SIZE_CLASSES)
			return NULL;
	struct element *element = take_free(access, size_class, words);
	if (!element)
		element = take_fresh(access, size_class);
	while (!element && ++size_class < ARRAY_SIZE_CLASSES)
		element = take_free(access, size_class, words);
	return element;
}

static void release(const struct access *access, struct element *element)
{
	uint32_t size_class = shared_load(element->size_class) % ARRAY_SIZE_CLASSES;
	uint32_t *list = &access->table->free_lists[size_class];
	shared_store(element->next, *list);
	shared_store(*list, link_to(access, element));
}

/* An element with the key, to be filled and then given to `replace`. NULL, and a drop, if full. */
static struct element *create(const struct access *access, uint64_t value_words)
{
	struct element *element =
		allocate(access, ELEMENT_HEADER_WORDS + access->key_words + value_words);
	if (!element) {
		count_drop(access->context, DROP_VARIABLE);
		return NULL;
	}
	element->tag = access->tag;
	copy_words(element->words, access->key, access->key_words);
	return element;
}

/* Either the old element or the new one may be absent. */
static void replace(const struct access *access, struct element *element)
{
	struct element *old = access->element;
	uint32_t next = old ? old->next : *access->link;
	if (element) {
		element->next = next;
		next = link_to(access, element);
	}
	shared_store(*access->link, next);
	if (old)
		release(access, old);
}

/* No words at all remove the element. */
static void assign(const struct access *access, const uint64_t *value, uint64_t value_words)
{
	if (!value_words) {
		replace(access, NULL);
		return;
	}
	if (access->element && value_words <= access->value_room) {
		copy_words(value_of(access), value, value_words);
		return;
	}
	struct element *element = create(access, value_words);
	if (!element)
		return;
	copy_words(element->words + access->key_words, value, value_words);
	replace(access, element);
}

int64_t rt_array_load(uint32_t array, const uint64_t *key, const uint64_t *key_end)
{
	struct access access;
	if (!access_begin(&access, array, key, key_end))
		return 0;
	int64_t value = access.element ? *value_of(&access) : 0;
	access_end(&access);
	return value;
}

void rt_array_store(uint32_t array, const uint64_t *key, const uint64_t *key_end, int64_t value)
{
	struct access access;
	if (!access_begin(&access, array, key, key_end))
		return;
	uint64_t word = value;
	assign(&access, &word, word != 0);
	access_end(&access);
}

int64_t rt_array_add(uint32_t array, const uint64_t *key, const uint64_t *key_end, int64_t amount,
                     uint64_t mask)
{
	struct access access;
	if (!access_begin(&access, array, key, key_end))
		return amount;
	uint64_t sum = (access.element ? *value_of(&access) : 0) + amount;
	assign(&access, &sum, (sum & mask) != 0);
	access_end(&access);
	return sum;
}

const struct string *rt_array_load_string(uint32_t array, const uint64_t *key,
                                          const uint64_t *key_end)
{
	struct access access;
	if (!access_begin(&access, array, key, key_end))
		return null_string(access.context);
	const struct string *value = null_string(access.context);
	if (access.element)
		value = string_from(access.context, (const char *)value_of(&access),
		                    access.value_room * 8);
	access_end(&access);
	return value;
}

/* An element holds the text alone: a length in shared memory could not be trusted. */
void rt_array_store_string(uint32_t array, const uint64_t *key, const uint64_t *key_end,
                           const struct string *value)
{
	struct access access;
	if (!access_begin(&access, array, key, key_end))
		return;
	bool is_null = value == null_string(access.context);
	assign(&access, (const uint64_t *)value->text, is_null ? 0 : string_words(value) - 1);
	access_end(&access);
}

struct part {
	uint64_t offset, size, whole_words;
};

static struct part unpack(uint64_t part)
{
	uint64_t mask = (1 << ARRAY_PART_BITS) - 1;
	return (struct part){ part & mask, part >> ARRAY_PART_BITS & mask,
		              ((part >> 2 * ARRAY_PART_BITS) + 7) / 8 };
}

static bool is_zero(const void *bytes, uint64_t size)
{
	for (uint64_t i = 0; i < size; i++)
		if (((const char *)bytes)[i])
			return false;
	return true;
}

/* NULL if the element is absent. One that is too small has been written over, and counts as that.
 */
static char *find_part(const struct access *access, struct part part)
{
	bool fits = access->element && part.whole_words <= access->value_room;
	return fits ? (char *)value_of(access) + part.offset : NULL;
}

static void assign_part(const struct access *access, struct part part, const void *bytes)
{
	char *place = find_part(access, part);
	bool zeroes = is_zero(bytes, part.size);
	if (place) {
		copy_bytes(place, bytes, part.size);
		if (zeroes && is_zero(value_of(access), part.whole_words * 8))
			replace(access, NULL);
		return;
	}
	struct element *element = zeroes ? NULL : create(access, part.whole_words);
	if (!element)
		return;
	char *value = (char *)(element->words + access->key_words);
	zero_bytes(value, part.whole_words * 8);
	copy_bytes(value + part.offset, bytes, part.size);
	replace(access, element);
}

uint64_t rt_array_change(uint32_t array, const uint64_t *key, const uint64_t *key_end,
                         uint64_t packed, uint64_t kept, uint64_t amount)
{
	struct access access;
	if (!access_begin(&access, array, key, key_end))
		return 0;
	struct part part = unpack(packed);
	const char *place = find_part(&access, part);
	uint64_t old = 0;
	if (place)
		copy_bytes(&old, place, part.size);
	uint64_t changed = (old & kept) + amount;
	if (changed != old)
		assign_part(&access, part, &changed);
	access_end(&access);
	return old;
}

uint64_t rt_array_copy_out(uint32_t array, const uint64_t *key, const uint64_t *key_end,
                           uint64_t packed)
{
	struct part part = unpack(packed);
	uint64_t copy = rt_alloca(part.size);
	struct access access;
	if (!copy || !access_begin(&access, array, key, key_end))
		return copy;
	const char *place = find_part(&access, part);
	if (place)
		copy_bytes(follow(access.context, copy, part.size).start, place, part.size);
	access_end(&access);
	return copy;
}

uint64_t rt_array_copy_in(uint32_t array, const uint64_t *key, const uint64_t *key_end,
                          uint64_t packed, uint64_t pointer)
{
	struct part part = unpack(packed);
	/* The target's memory is read first: that may fault, or be too slow to do under the lock.
	 */
	if (!is_tagged(pointer) && !(pointer = rt_copyin(pointer, part.size)))
		return 0;
	struct span from = follow(current_context(), pointer, part.size);
	struct access access;
	if (from.start && access_begin(&access, array, key, key_end)) {
		assign_part(&access, part, from.start);
		access_end(&access);
	}
	return from.start != NULL;
}
