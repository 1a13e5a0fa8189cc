/* Types that are made from other types, and how C spells them. */
#include <string.h>

#include "lang/type.h"

static struct type *keep(struct arena *arena, const struct type *type)
{
	return arena_memdup(arena, type, sizeof *type);
}

/* Where a declared name would stand in a type's name: after the star in "int (*)[2]". */
static int declarator_place(const char *name)
{
	size_t place = strcspn(name, "[()");
	while (name[place] == '(' && name[place + 1] == '*')
		place += 1 + strspn(name + place + 1, "*");
	return (int)place;
}

/* The name of `base` with `declarator` put in its place. */
static const char *derive_name(struct arena *arena, const struct type *base, const char *declarator)
{
	int place = declarator_place(base->name);
	bool after_word = !strchr("* ", base->name[place - 1]);
	return arena_printf(arena, "%.*s%s%s%s", place, base->name, after_word ? " " : "",
	                    declarator, base->name + place);
}

const struct type *type_pointer_to(struct arena *arena, const struct type *pointee)
{
	char next = pointee->name[declarator_place(pointee->name)];
	struct type pointer = type_void_pointer;
	pointer.name = derive_name(arena, pointee, next == '[' || next == '(' ? "(*)" : "*");
	pointer.pointee = pointee;
	return keep(arena, &pointer);
}

const struct type *type_array_of(struct arena *arena, const struct type *element, uint32_t length)
{
	const char *brackets = length ? arena_printf(arena, "[%u]", length) : "[]";
	struct type array = {
		.kind = TYPE_ARRAY,
		.name = derive_name(arena, element, brackets),
		.size = element->size * length,
		.alignment = element->alignment,
		.element = element,
		.length = length,
	};
	return keep(arena, &array);
}

const struct type *type_function(struct arena *arena, const struct type *result,
                                 const char *parameters)
{
	struct type function = {
		.kind = TYPE_FUNCTION,
		.name = derive_name(arena, result, arena_printf(arena, "(%s)", parameters)),
		.element = result,
	};
	return keep(arena, &function);
}

const struct type *type_string_of(struct arena *arena, uint32_t size)
{
	struct type *string = keep(arena, &type_string);
	string->size = size;
	string->alignment = 1;
	return string;
}

const struct type *type_alias(struct arena *arena, const struct type *type, const char *name)
{
	struct type *alias = keep(arena, type);
	alias->name = name;
	if (type_is_incomplete(type)) {
		struct type_link link = { alias, type->record->waiting };
		type->record->waiting = arena_memdup(arena, &link, sizeof link);
	}
	return alias;
}
