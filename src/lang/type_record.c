/* The layout of structs and unions, by the rules of the System V ABI. */
#include <string.h>

#include "lang/type.h"

static uint64_t round_up(uint64_t value, uint64_t unit)
{
	return (value + unit - 1) / unit * unit;
}

const struct type *type_record(struct arena *arena, enum type_kind kind, const char *name)
{
	struct type type = { .kind = kind, .record = arena_new(arena, struct record_body) };
	return type_alias(arena, &type, name);
}

static uint64_t next_bit(const struct record_layout *layout)
{
	return layout->type->kind == TYPE_UNION ? 0 : layout->bits;
}

static void occupy(struct record_layout *layout, uint64_t end, uint32_t alignment)
{
	if (end > layout->bits)
		layout->bits = end;
	if (alignment > layout->alignment)
		layout->alignment = alignment;
}

void record_place(struct record_layout *layout, struct member *member, uint32_t alignment)
{
	uint64_t start = round_up(next_bit(layout), 8 * (uint64_t)alignment);
	member->offset = (uint32_t)(start / 8);
	occupy(layout, start + 8 * (uint64_t)member->type->size, alignment);
}

void record_place_bits(struct record_layout *layout, struct member *member)
{
	uint32_t size = member->type->size;
	uint64_t unit = 8 * (uint64_t)size;
	uint64_t start = next_bit(layout);
	if (member->bit_width == 0 || start % unit + member->bit_width > unit)
		start = round_up(start, unit);
	member->offset = (uint32_t)(start / unit * size);
	member->bit_offset = (uint8_t)(start % unit);
	occupy(layout, start + member->bit_width, member->name ? size : 1);
}

void record_complete(const struct record_layout *layout, const struct member *members, size_t count)
{
	struct record_body *record = layout->type->record;
	uint32_t alignment = layout->alignment ? layout->alignment : 1;
	for (struct type_link *link = record->waiting; link; link = link->next) {
		link->type->size = (uint32_t)round_up(round_up(layout->bits, 8) / 8, alignment);
		link->type->alignment = alignment;
	}
	*record = (struct record_body){ .members = members,
		                        .member_count = count,
		                        .is_complete = true };
}

bool type_find_member(const struct type *type, const char *name, struct member *found)
{
	for (size_t i = 0; i < type->record->member_count; i++) {
		const struct member *member = &type->record->members[i];
		if (member->name && strcmp(member->name, name) == 0) {
			*found = *member;
			return true;
		}
		if (!member->name && type_find_member(member->type, name, found)) {
			found->offset += member->offset;
			return true;
		}
	}
	return false;
}
