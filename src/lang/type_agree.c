/* Compares types of different scopes, which share no identity, by their layout. */
#include <string.h>

#include "base/map.h"
#include "base/vec.h"
#include "lang/type.h"

/* Types from outside that take more to compare count as different. */
#define STEPS_MAX (1 << 18)

struct pair {
	const struct record_body *a, *b;
};

/* Structs may point to each other, so each pair is taken to agree until it has been compared. */
struct comparison {
	struct map seen;
	VEC(struct pair) waiting;
	size_t steps;
};

bool type_is_opaque(const struct type *type)
{
	return type->kind == TYPE_VOID || type->kind == TYPE_FUNCTION || type_is_incomplete(type);
}

static bool compare_types(struct comparison *comparison, const struct type *a, const struct type *b)
{
	while (a->kind == b->kind && (type_is_pointer(a) || type_is_array(a))) {
		if (a->length != b->length || ++comparison->steps > STEPS_MAX)
			return false;
		a = type_is_pointer(a) ? a->pointee : a->element;
		b = type_is_pointer(b) ? b->pointee : b->element;
	}
	if (type_is_opaque(a) || type_is_opaque(b))
		return true;
	if (a->kind != b->kind || a->size != b->size || a->is_signed != b->is_signed)
		return false;
	const struct pair pair = { a->record, b->record };
	if (pair.a != pair.b && !map_get(&comparison->seen, &pair, sizeof pair)) {
		map_put(&comparison->seen, &pair, sizeof pair, comparison);
		vec_push(&comparison->waiting, pair);
	}
	return true;
}

static bool compare_members(struct comparison *comparison, struct pair pair)
{
	comparison->steps += pair.a->member_count;
	if (pair.a->member_count != pair.b->member_count || comparison->steps > STEPS_MAX)
		return false;
	for (size_t i = 0; i < pair.a->member_count; i++) {
		const struct member *a = &pair.a->members[i], *b = &pair.b->members[i];
		if (strcmp(a->name ? a->name : "", b->name ? b->name : "") != 0 ||
		    a->offset != b->offset || a->bit_offset != b->bit_offset ||
		    a->bit_width != b->bit_width || !compare_types(comparison, a->type, b->type))
			return false;
	}
	return true;
}

bool types_agree(const struct type *a, const struct type *b)
{
	struct comparison comparison = { 0 };
	bool agree = compare_types(&comparison, a, b);
	while (agree && comparison.waiting.count)
		agree = compare_members(&comparison,
		                        comparison.waiting.items[--comparison.waiting.count]);
	map_deinit(&comparison.seen);
	vec_deinit(&comparison.waiting);
	return agree;
}
