/* D's types. A type never changes once made, and lives as long as its program. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

enum type_kind {
	TYPE_VOID,
	TYPE_INTEGER,
	TYPE_POINTER,
	TYPE_STRING,      /* held by value: up to the program's `string_size` characters */
	TYPE_AGGREGATION, /* of `@name` as an argument; it has no value */
};

/* A typedef name is a copy of its type under another name, so nothing needs to look through it. */
struct type {
	enum type_kind kind;
	const char *name;           /* as C spells it */
	uint32_t size;              /* 1, 2, 4 or 8 for a scalar, else 0 */
	bool is_signed;             /* false for a pointer */
	const struct type *pointee; /* TYPE_POINTER */
};

extern const struct type type_void, type_string, type_aggregation;
extern const struct type type_char, type_short, type_int, type_long, type_long_long;
extern const struct type type_uchar, type_ushort, type_uint, type_ulong, type_ulong_long;
extern const struct type type_int64, type_uint64, type_size, type_uintptr, type_pid;
extern const struct type type_void_pointer, type_char_pointer;

static inline bool type_is_integer(const struct type *type)
{
	return type->kind == TYPE_INTEGER;
}

static inline bool type_is_pointer(const struct type *type)
{
	return type->kind == TYPE_POINTER;
}

static inline bool type_is_string(const struct type *type)
{
	return type->kind == TYPE_STRING;
}

static inline bool type_is_scalar(const struct type *type)
{
	return type_is_integer(type) || type_is_pointer(type);
}

/* Cuts `value` to a scalar type's size, and extends it to 64 bits by the type's sign. */
uint64_t type_wrap(const struct type *type, uint64_t value);

/* Whether the two differ in name at most. */
bool type_equal(const struct type *a, const struct type *b);
/* A pointer to any one-byte integer. */
bool type_is_char_pointer(const struct type *type);
const struct type *type_pointer_to(struct arena *arena, const struct type *pointee);
/* C's integer promotion, and its usual arithmetic conversions. */
const struct type *type_promote(const struct type *integer);
const struct type *type_common(const struct type *a, const struct type *b);
/* The type for a predefined name such as "uint32_t", or NULL. */
const struct type *type_predefined(const char *name);
