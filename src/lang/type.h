/* D's types, laid out as gcc lays out C's on a 64-bit machine. A type lives as long as its program,
 * and changes only once: when a struct, union or enum gets its members. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "abi/value.h"
#include "base/arena.h"

#define TYPE_SIZE_MAX (1u << 30)

enum type_kind {
	TYPE_VOID,
	TYPE_INTEGER, /* an enum too */
	TYPE_POINTER,
	TYPE_STRING,      /* held by value: up to the program's `string_size` characters */
	TYPE_AGGREGATION, /* of `@name` as an argument; it has no value */
	TYPE_FLOAT,       /* can be declared, measured and copied; D has no arithmetic on it */
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_UNION,
	TYPE_FUNCTION, /* of use only as a pointee */
	TYPE_FRAMES,   /* a stack or a symbol; only ever that of a call */
};

struct member {
	const char *name; /* NULL for a struct or union whose members count as its parent's */
	const struct type *type;
	uint32_t offset; /* in bytes */
	/* A bit-field is `bit_width` bits of the `type` at `offset`, from its bit `bit_offset` up.
	 * Other members have a width of 0. */
	uint8_t bit_offset, bit_width;
};

/* What a struct or union shares with its typedef names; its address is the type's identity. */
struct record_body {
	const struct member *members;
	size_t member_count;
	bool is_complete;
	unsigned depth;            /* levels of members and elements, its own included */
	struct type_link *waiting; /* the types that have no size until it is complete */
};

struct type_link {
	struct type *type;
	struct type_link *next;
};

struct enumerator {
	const char *name;
	int64_t value;
};

struct enumeration {
	const struct enumerator *items;
	size_t count;
};

/* A typedef name is a copy of its type under another name, so nothing needs to look through it. */
struct type {
	enum type_kind kind;
	const char *name; /* as C spells it */
	/* In bytes; 0 for void, a function and an incomplete type. A string has a size, its NUL
	 * included, only as a member or an element: there its room is fixed by the declaration. */
	uint32_t size;
	bool is_signed;             /* of an integer */
	const struct type *pointee; /* TYPE_POINTER */
	uint32_t alignment;
	const struct type *element;      /* TYPE_ARRAY; a TYPE_FUNCTION's result */
	uint32_t length;                 /* TYPE_ARRAY; 0 for `[]` */
	struct record_body *record;      /* TYPE_STRUCT and TYPE_UNION */
	struct enumeration *enumeration; /* a TYPE_INTEGER that is an enum, else NULL */
	const struct type *aliased;      /* what a declared typedef name stands for, else NULL */
	enum value_kind shown_as;        /* TYPE_FRAMES */
};

extern const struct type type_void, type_string, type_aggregation;
extern const struct type type_char, type_short, type_int, type_long, type_long_long;
extern const struct type type_uchar, type_ushort, type_uint, type_ulong, type_ulong_long;
extern const struct type type_int64, type_uint64, type_size, type_uintptr, type_pid;
extern const struct type type_float, type_double, type_long_double;
extern const struct type type_void_pointer, type_char_pointer;
extern const struct type type_stack, type_uaddr, type_usym, type_umod;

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

static inline bool type_is_float(const struct type *type)
{
	return type->kind == TYPE_FLOAT;
}

static inline bool type_is_array(const struct type *type)
{
	return type->kind == TYPE_ARRAY;
}

static inline bool type_has_frames(const struct type *type)
{
	return type->kind == TYPE_FRAMES;
}

/* A struct or a union. */
static inline bool type_is_record(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

/* A struct or union whose members have not been declared. */
static inline bool type_is_incomplete(const struct type *type)
{
	return type_is_record(type) && !type->record->is_complete;
}

/* Cuts `value` to a scalar type's size, and extends it to 64 bits by the type's sign. */
uint64_t type_wrap(const struct type *type, uint64_t value);

/* Whether the two differ in name at most. */
bool type_equal(const struct type *a, const struct type *b);
/* A pointer to any one-byte integer. */
bool type_is_char_pointer(const struct type *type);
/* An array of any one-byte integer. */
bool type_is_char_array(const struct type *type);
/* C's integer promotion, and its usual arithmetic conversions. */
const struct type *type_promote(const struct type *integer);
const struct type *type_common(const struct type *a, const struct type *b);
/* The type for a predefined name such as "uint32_t", or NULL. */
const struct type *type_predefined(const char *name);
/* Lists them; NULL after the last. */
const struct type *type_predefined_at(size_t index);

/* type_agree.c */

/* Void, a function or an incomplete type: it has no layout. */
bool type_is_opaque(const struct type *type);
/* Whether two types of different scopes have one layout, with the same names for members, as far
 * as both say: an opaque type agrees with anything. */
bool types_agree(const struct type *a, const struct type *b);

/* type_derive.c */

const struct type *type_pointer_to(struct arena *arena, const struct type *pointee);
/* The caller keeps the whole within TYPE_SIZE_MAX. */
const struct type *type_array_of(struct arena *arena, const struct type *element, uint32_t length);
/* `parameters` only goes into the name: "int, char *". */
const struct type *type_function(struct arena *arena, const struct type *result,
                                 const char *parameters);
/* A string as a member or an element. */
const struct type *type_string_of(struct arena *arena, uint32_t size);
const struct type *type_alias(struct arena *arena, const struct type *type, const char *name);

/* type_record.c */

/* Places members one after the other. Set `type` and zero the rest to begin. */
struct record_layout {
	const struct type *type;
	uint64_t bits; /* used so far */
	uint32_t alignment;
};

/* An incomplete TYPE_STRUCT or TYPE_UNION. `name` has the keyword in it. */
const struct type *type_record(struct arena *arena, enum type_kind kind, const char *name);
/* Sets the offsets of the next member, which is not a bit-field. */
void record_place(struct record_layout *layout, struct member *member, uint32_t alignment);
/* The same for a bit-field, whose width may be 0 if it has no name. */
void record_place_bits(struct record_layout *layout, struct member *member);
/* Borrows `members`. */
void record_complete(const struct record_layout *layout, const struct member *members,
                     size_t count);
/* Finds a member, in unnamed members too. Its offset in `found` is from the start of `type`. */
bool type_find_member(const struct type *type, const char *name, struct member *found);
