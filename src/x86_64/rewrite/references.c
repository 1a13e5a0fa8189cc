/* Finds all that may lead into the text, without decoding it. Every real reference matches one of
 * the byte patterns; so do some bytes by chance, which only ever makes the planner more careful. */
#include <string.h>

#include "base/cursor.h"
#include "x86_64/rewrite/code.h"
#include "x86_64/rewrite/patterns.h"

enum {
	BUCKET_BYTES = 128,
	SHORT_REACH = 130,
	UNUSED_ENTRY_LIMIT = 8, /* zeros in a row that a hand-written jump table may hold */
};

/* Offsets in the text, chained by the target's bucket. */
struct indexed_reference {
	uint32_t target, source;
	uint32_t next : 29; /* an index plus one */
	uint32_t kind : 3;
};

struct table {
	uint64_t address, source;
};

struct scan {
	struct code *code;
	const uint8_t *bytes; /* of the range that is being searched */
	uint64_t start;
	const struct span *span; /* holds the last pattern */
	VEC(struct table) tables;
	struct map loaded_addresses; /* of the tables: each ends where the next thing starts */
};

static inline void add(struct code *code, uint64_t target, uint64_t source,
                       enum reference_kind kind)
{
	if (!image_range_holds(code->text, target))
		return;
	uint32_t offset = target - code->text.start;
	uint32_t *bucket = &code->reference_buckets[offset / BUCKET_BYTES];
	vec_push(&code->references, { offset, source - code->text.start, *bucket, kind });
	*bucket = code->references.count;
}

static void add_pointer(void *code, uint64_t address)
{
	add(code, address, 0, REFERENCE_POINTER);
}

static void add_landing_pad(void *code, uint64_t address)
{
	add(code, address, 0, REFERENCE_LANDING_PAD);
}

static int32_t load_int32(const uint8_t *bytes)
{
	int32_t value;
	memcpy(&value, bytes, sizeof value);
	return value;
}

/* A call, a long jump or a RIP-relative lea. */
static inline __m128i is_far_reference(__m128i first, __m128i second)
{
	return bytes_like(first, 0xfe, 0xe8) |
	       (bytes_like(first, 0xff, 0x8d) & bytes_like(second, 0xc7, 0x05)) |
	       (bytes_like(first, 0xff, 0x0f) & bytes_like(second, 0xf0, 0x80));
}

/* Most jumps stay within their unwind entry, where decoding finds them. */
static inline void add_far_reference(void *context, const uint8_t *bytes, size_t at)
{
	struct scan *scan = context;
	size_t field = 1 + ((bytes[0] & 0xfe) != 0xe8);
	uint64_t source = scan->start + at, target = source + field + 4 + load_int32(bytes + field);
	while (source >= scan->span->range.end)
		scan->span++;
	if (bytes[0] == 0x8d) {
		add(scan->code, target, source, REFERENCE_LEA);
		if (at > 0 && (scan->bytes[at - 1] & 0xf8) == 0x48)
			vec_push(&scan->tables, { target, source });
		return;
	}
	struct image_range own = scan->span->range;
	bool is_call = bytes[0] == 0xe8;
	if (is_call | scan->span->is_gap | (target - own.start >= own.end - own.start))
		add(scan->code, target, source, is_call ? REFERENCE_CALL : REFERENCE_JUMP);
}

static void scan_constants(struct code *code, const uint8_t *bytes, struct image_range range)
{
	uint32_t start = code->text.start, size = code->text.end - code->text.start;
	for (size_t at = 0; at + 4 <= range.end - range.start; at++) {
		uint32_t offset = (uint32_t)load_int32(bytes + at) - start;
		if (offset < size)
			add(code, code->text.start + offset, range.start + at, REFERENCE_CONSTANT);
	}
}

static struct cursor entries_of(const struct code *code, const struct table *table)
{
	size_t size;
	const uint8_t *bytes = image_bytes(code->image, table->address, &size);
	return cursor_over(bytes, size);
}

/* The next target of a table whose entries count from its start, or 0 at what cannot be one. */
static uint64_t next_target(const struct code *code, const struct table *table,
                            struct cursor *entries)
{
	int32_t entry = 0;
	for (int i = 0; i <= UNUSED_ENTRY_LIMIT && entry == 0; i++)
		entry = (int32_t)cursor_uint(entries, 4);
	uint64_t target = table->address + entry;
	/* A case that cannot happen may lead to the very end. */
	return entry && target >= code->text.start && target <= code->text.end ? target : 0;
}

static void walk_table(struct scan *scan, const struct table *table)
{
	struct cursor entries = entries_of(scan->code, table);
	uint64_t end = table->address + entries.left, target;
	while ((target = next_target(scan->code, table, &entries))) {
		add(scan->code, target, table->source, REFERENCE_TABLE);
		uint64_t next = end - entries.left;
		if (map_get(&scan->loaded_addresses, &next, sizeof next))
			break;
	}
}

static void scan_tables(struct scan *scan)
{
	size_t kept = 0;
	vec_for_each(table, &scan->tables) {
		struct cursor entries = entries_of(scan->code, table);
		if (!next_target(scan->code, table, &entries))
			continue;
		map_put(&scan->loaded_addresses, &table->address, sizeof table->address, scan);
		scan->tables.items[kept++] = *table;
	}
	scan->tables.count = kept;
	vec_for_each(table, &scan->tables)
		walk_table(scan, table);
}

void code_scan(struct code *code)
{
	if (code->reference_buckets)
		return;
	code->reference_buckets =
		xcalloc((code->text.end - code->text.start) / BUCKET_BYTES + 1, sizeof(uint32_t));
	code_find_spans(code);
	struct scan scan = { .code = code, .span = code->spans.items };
	size_t count, size;
	const struct image_range *ranges = image_code_ranges(code->image, &count);
	for (size_t i = 0; i < count; i++) {
		const uint8_t *bytes = image_bytes(code->image, ranges[i].start, &size);
		if (!bytes)
			continue;
		scan.bytes = bytes;
		scan.start = ranges[i].start;
		patterns_visit(bytes, ranges[i].end - ranges[i].start, is_far_reference,
		               add_far_reference, &scan);
		if (!code->is_position_independent)
			scan_constants(code, bytes, ranges[i]);
	}
	scan_tables(&scan);
	vec_deinit(&scan.tables);
	map_deinit(&scan.loaded_addresses);
	image_visit_pointers(code->image, code->text, add_pointer, code);
	image_visit_landing_pads(code->image, add_landing_pad, code);
}

struct short_scan {
	struct code *code;
	uint64_t start, end;
	struct image_range into;
};

static inline __m128i is_short_jump(__m128i first, __m128i second)
{
	(void)second;
	return bytes_like(first, 0xff, 0xeb) | bytes_like(first, 0xf0, 0x70) |
	       bytes_like(first, 0xfc, 0xe0);
}

static inline void add_short_jump(void *context, const uint8_t *bytes, size_t at)
{
	const struct short_scan *scan = context;
	uint64_t source = scan->start + at, target = source + 2 + (int8_t)bytes[1];
	if (image_range_holds(scan->into, target) && source < scan->end)
		add(scan->code, target, source, REFERENCE_JUMP);
}

static void scan_short_jumps(struct code *code, uint64_t at, uint64_t end, struct image_range into)
{
	/* The loop steps over the ends of segments. */
	for (; at < end; at++) {
		size_t size;
		const uint8_t *bytes = image_bytes(code->image, at, &size);
		if (size < 2)
			continue;
		size_t starts = size - 1 < end - at ? size - 1 : end - at;
		struct short_scan scan = { code, at, at + starts, into };
		patterns_visit(bytes, starts + 1, is_short_jump, add_short_jump, &scan);
		at = scan.end;
	}
}

void code_scan_around(struct code *code, const struct region *region)
{
	code_scan(code);
	struct image_range range = region->range;
	uint64_t before = range.start - code->text.start, after = code->text.end - range.end;
	scan_short_jumps(code, range.start - (before < SHORT_REACH ? before : SHORT_REACH),
	                 range.start, range);
	scan_short_jumps(code, range.end, range.end + (after < SHORT_REACH ? after : SHORT_REACH),
	                 range);
}

bool code_next_reference(struct code *code, struct reference_walk *walk, struct reference *out)
{
	code_scan(code);
	uint64_t base = code->text.start;
	for (;;) {
		while (walk->next == 0) {
			size_t bucket =
				(walk->range.start - base) / BUCKET_BYTES + walk->buckets_done++;
			uint64_t start = base + bucket * BUCKET_BYTES;
			if (start >= walk->range.end || !image_range_holds(code->text, start))
				return false;
			walk->next = code->reference_buckets[bucket];
		}
		const struct indexed_reference *found = &code->references.items[walk->next - 1];
		walk->next = found->next;
		if (image_range_holds(walk->range, base + found->target)) {
			uint64_t source =
				found->kind >= REFERENCE_POINTER ? 0 : base + found->source;
			*out = (struct reference){ base + found->target, source, found->kind };
			return true;
		}
	}
}

bool code_confirms(struct code *code, const struct reference *reference)
{
	if (reference->kind >= REFERENCE_TABLE)
		return true;
	const struct instruction *source = code_instruction_holding(code, reference->source);
	if (!source || source->region->flaw)
		return true;
	uint64_t to_end = instruction_end(source) - reference->source;
	if (reference->kind == REFERENCE_CONSTANT)
		return reference->source != source->address + source->relative_at &&
		       !is_direct_transfer(source) && (to_end == 4 || to_end == 8);
	return source->relative_size && source->target == reference->target;
}

bool code_may_be_called(struct code *code, uint64_t address)
{
	struct reference_walk walk = { .range = { address, address + 1 } };
	struct reference reference;
	while (code_next_reference(code, &walk, &reference))
		if (reference.kind == REFERENCE_CALL)
			return true;
	return false;
}
