/* D's subroutines that write network addresses and GUIDs as text. */
#include "runtime/text.h"

/* Linux's AF_* and ARPHRD_*. */
enum {
	FAMILY_INET = 2,
	FAMILY_INET6 = 10,
	LINK_ETHERNET = 1,
	LINK_INFINIBAND = 32,
};

enum {
	INET_BYTES = 4,
	INET6_GROUPS = 8,
	ETHERNET_BYTES = 6,
	INFINIBAND_BYTES = 20,
	GUID_BYTES = 16,
};

static void add_dotted(struct text *text, const uint8_t *bytes)
{
	for (uint64_t i = 0; i < INET_BYTES; i++) {
		if (i)
			text_add(text, '.');
		text_add_number(text, bytes[i], 10);
	}
}

const struct string *rt_inet_ntoa(uint64_t pointer)
{
	uint8_t bytes[INET_BYTES];
	if (!read_through(current_context(), bytes, pointer, sizeof bytes))
		return NULL;
	struct text text = text_begin();
	add_dotted(&text, bytes);
	return text_end(&text);
}

static uint32_t group_at(const uint8_t *bytes, uint64_t index)
{
	return (uint32_t)bytes[2 * index] << 8 | bytes[2 * index + 1];
}

struct gap {
	uint64_t start, length;
};

/* The groups that "::" stands for: the first of the longest runs of two or more zeros. */
static struct gap find_gap(const uint8_t *bytes)
{
	struct gap best = { INET6_GROUPS, 1 };
	for (uint64_t i = 0, run = 0; i < INET6_GROUPS; i++) {
		run = group_at(bytes, i) ? 0 : run + 1;
		if (run > best.length)
			best = (struct gap){ i + 1 - run, run };
	}
	return best;
}

static void add_groups(struct text *text, const uint8_t *bytes, uint64_t start, uint64_t end)
{
	for (uint64_t i = start; i < end; i++) {
		if (i > start)
			text_add(text, ':');
		text_add_number(text, group_at(bytes, i), 16);
	}
}

const struct string *rt_inet_ntoa6(uint64_t pointer, int64_t strict)
{
	uint8_t bytes[INET6_BYTES];
	if (!read_through(current_context(), bytes, pointer, sizeof bytes))
		return NULL;
	struct text text = text_begin();
	struct gap gap = find_gap(bytes);
	bool is_mapped = gap.length == 5 && group_at(bytes, 5) == 0xffff;
	if (gap.start == 0 && (is_mapped || gap.length == 6)) {
		if (strict && strict != ARGUMENT_ABSENT)
			text_add_bytes(&text, "::ffff:", is_mapped ? 7 : 2);
		add_dotted(&text, bytes + INET6_BYTES - INET_BYTES);
		return text_end(&text);
	}
	add_groups(&text, bytes, 0, gap.start);
	if (gap.start < INET6_GROUPS)
		text_add_bytes(&text, "::", 2);
	add_groups(&text, bytes, gap.start + gap.length, INET6_GROUPS);
	return text_end(&text);
}

static const struct string *refuse_kind(void)
{
	raise_fault(current_context(), FAULT_ILLEGAL_OPERATION, 0);
	return NULL;
}

const struct string *rt_inet_ntop(int64_t family, uint64_t pointer)
{
	if (family == FAMILY_INET)
		return rt_inet_ntoa(pointer);
	return family == FAMILY_INET6 ? rt_inet_ntoa6(pointer, true) : refuse_kind();
}

static void add_hex_byte(struct text *text, uint8_t byte)
{
	text_add_number(text, byte / 16, 16);
	text_add_number(text, byte % 16, 16);
}

const struct string *rt_link_ntop(int64_t hardware, uint64_t pointer)
{
	if (hardware != LINK_ETHERNET && hardware != LINK_INFINIBAND)
		return refuse_kind();
	uint8_t bytes[INFINIBAND_BYTES];
	uint64_t size = hardware == LINK_ETHERNET ? ETHERNET_BYTES : INFINIBAND_BYTES;
	if (!read_through(current_context(), bytes, pointer, size))
		return NULL;
	struct text text = text_begin();
	for (uint64_t i = 0; i < size; i++) {
		if (i)
			text_add(&text, ':');
		add_hex_byte(&text, bytes[i]);
	}
	return text_end(&text);
}

/* The first three groups are little-endian integers, and the rest are bytes. */
const struct string *rt_copyinguid(uint64_t pointer)
{
	static const uint8_t order[] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	uint8_t bytes[GUID_BYTES];
	if (!read_through(current_context(), bytes, pointer, sizeof bytes))
		return NULL;
	struct text text = text_begin();
	for (uint64_t i = 0; i < GUID_BYTES; i++) {
		if (i == 4 || i == 6 || i == 8 || i == 10)
			text_add(&text, '-');
		add_hex_byte(&text, bytes[order[i]]);
	}
	return text_end(&text);
}
