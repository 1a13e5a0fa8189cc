/* Finds all that may lead into the text, without decoding it. Every real reference matches one of
 * the byte patterns; so do some bytes by chance, which only ever makes the planner more careful. */
#include <emmintrin.h>
#include <string.h>

#include "base/cursor.h"
#include "x86_64/rewrite/code.h"

enum {
	BUCKET_BYTES = 128,
	BLOCK = sizeof(__m128i),
	LONGEST_PATTERN = 6,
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
	VEC(struct table) tables;
	struct map loaded_addresses; /* of the tables: each ends where the next thing starts */
};

static void add(struct code *code, uint64_t target, uint64_t source, enum reference_kind kind)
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

/* `bytes` has LONGEST_PATTERN bytes. */
static void match(struct scan *scan, const uint8_t *bytes, uint64_t address, bool is_wide)
{
	struct code *code = scan->code;
	uint64_t far_target = address + 6 + load_int32(bytes + 2);
	if (bytes[0] == 0xe8 || bytes[0] == 0xe9) {
		add(code, address + 5 + load_int32(bytes + 1), address,
		    bytes[0] == 0xe8 ? REFERENCE_CALL : REFERENCE_JUMP);
	} else if (bytes[0] == 0x8d) {
		add(code, far_target, address, REFERENCE_LEA);
		if (is_wide)
			vec_push(&scan->tables, { far_target, address });
	} else if (bytes[1] == 0x05) {
		vec_push(&code->syscall_patterns, address);
	} else {
		add(code, far_target, address, REFERENCE_JUMP);
	}
}

static unsigned bytes_like(__m128i block, uint8_t mask, uint8_t value)
{
	block = _mm_and_si128(block, _mm_set1_epi8((char)mask));
	return _mm_movemask_epi8(_mm_cmpeq_epi8(block, _mm_set1_epi8((char)value)));
}

/* A bit for each place in a block where a call, long jump, RIP-relative lea or syscall may be. */
static unsigned find_patterns(const uint8_t *bytes)
{
	__m128i first = _mm_loadu_si128((const void *)bytes);
	__m128i second = _mm_loadu_si128((const void *)(bytes + 1));
	return bytes_like(first, 0xfe, 0xe8) |
	       (bytes_like(first, 0xff, 0x8d) & bytes_like(second, 0xc7, 0x05)) |
	       (bytes_like(first, 0xff, 0x0f) &
	        (bytes_like(second, 0xf0, 0x80) | bytes_like(second, 0xff, 0x05)));
}

static void scan_patterns(struct scan *scan, const uint8_t *bytes, struct image_range range)
{
	size_t size = range.end - range.start;
	for (size_t at = 0; at < size; at += BLOCK) {
		const uint8_t *block = bytes + at;
		uint8_t padded[BLOCK + LONGEST_PATTERN];
		if (size - at < sizeof padded)
			block = memcpy(memset(padded, 0, sizeof padded), block, size - at);
		for (unsigned found = find_patterns(block); found; found &= found - 1) {
			size_t i = __builtin_ctz(found);
			bool has_rex_w = at + i > 0 && (bytes[at + i - 1] & 0xf8) == 0x48;
			match(scan, block + i, range.start + at + i, has_rex_w);
		}
	}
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
	struct scan scan = { .code = code };
	size_t count, size;
	const struct image_range *ranges = image_code_ranges(code->image, &count);
	for (size_t i = 0; i < count; i++) {
		const uint8_t *bytes = image_bytes(code->image, ranges[i].start, &size);
		if (!bytes)
			continue;
		scan_patterns(&scan, bytes, ranges[i]);
		if (!code->is_position_independent)
			scan_constants(code, bytes, ranges[i]);
	}
	scan_tables(&scan);
	vec_deinit(&scan.tables);
	map_deinit(&scan.loaded_addresses);
	image_visit_pointers(code->image, code->text, add_pointer, code);
	image_visit_landing_pads(code->image, add_landing_pad, code);
}

static bool is_short_jump(uint8_t opcode)
{
	return opcode == 0xeb || (opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0;
}

static void scan_short_jumps(struct code *code, uint64_t at, uint64_t end, struct image_range into)
{
	/* The outer loop steps over the ends of segments. */
	for (; at < end; at++) {
		size_t size;
		const uint8_t *bytes = image_bytes(code->image, at, &size);
		for (; bytes && size >= 2 && at < end; at++, bytes++, size--) {
			uint64_t target = at + 2 + (int8_t)bytes[1];
			if (image_range_holds(into, target) && is_short_jump(bytes[0]))
				add(code, target, at, REFERENCE_JUMP);
		}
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
