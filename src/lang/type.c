#include "lang/type.h"

#include <string.h>

#include "base/alloc.h"

#define BASIC(type_kind, spelling, bytes)                                                          \
	.kind = (type_kind), .name = (spelling), .size = (bytes), .alignment = (bytes)
#define SIGNED(name, size)                                                                         \
	{                                                                                          \
		BASIC(TYPE_INTEGER, name, size), .is_signed = true                                 \
	}
#define UNSIGNED(name, size)                                                                       \
	{                                                                                          \
		BASIC(TYPE_INTEGER, name, size)                                                    \
	}
#define POINTER(name, target)                                                                      \
	{                                                                                          \
		BASIC(TYPE_POINTER, name, sizeof(uint64_t)), .pointee = (target)                   \
	}

const struct type type_void = { .kind = TYPE_VOID, .name = "void" };
const struct type type_string = { .kind = TYPE_STRING, .name = "string" };
const struct type type_aggregation = { .kind = TYPE_AGGREGATION, .name = "aggregation" };
const struct type type_char = SIGNED("char", 1);
const struct type type_short = SIGNED("short", 2);
const struct type type_int = SIGNED("int", 4);
const struct type type_long = SIGNED("long", 8);
const struct type type_long_long = SIGNED("long long", 8);
const struct type type_uchar = UNSIGNED("unsigned char", 1);
const struct type type_ushort = UNSIGNED("unsigned short", 2);
const struct type type_uint = UNSIGNED("unsigned int", 4);
const struct type type_ulong = UNSIGNED("unsigned long", 8);
const struct type type_ulong_long = UNSIGNED("unsigned long long", 8);
const struct type type_int64 = SIGNED("int64_t", 8);
const struct type type_uint64 = UNSIGNED("uint64_t", 8);
const struct type type_size = UNSIGNED("size_t", 8);
const struct type type_uintptr = UNSIGNED("uintptr_t", 8);
const struct type type_pid = SIGNED("pid_t", 4);
const struct type type_float = { BASIC(TYPE_FLOAT, "float", 4) };
const struct type type_double = { BASIC(TYPE_FLOAT, "double", 8) };
const struct type type_long_double = { BASIC(TYPE_FLOAT, "long double", 16) };
const struct type type_void_pointer = POINTER("void *", &type_void);
const struct type type_char_pointer = POINTER("char *", &type_char);
const struct type type_stack = { TYPE_FRAMES, "stack", .shown_as = VALUE_STACK };
const struct type type_uaddr = { TYPE_FRAMES, "uaddr", .shown_as = VALUE_ADDRESS };
const struct type type_usym = { TYPE_FRAMES, "usym", .shown_as = VALUE_FUNCTION };
const struct type type_umod = { TYPE_FRAMES, "umod", .shown_as = VALUE_MODULE };

static const struct type predefined[] = {
	SIGNED("int8_t", 1),
	UNSIGNED("uint8_t", 1),
	SIGNED("int16_t", 2),
	UNSIGNED("uint16_t", 2),
	SIGNED("int32_t", 4),
	UNSIGNED("uint32_t", 4),
	SIGNED("int64_t", 8),
	UNSIGNED("uint64_t", 8),
	SIGNED("intptr_t", 8),
	UNSIGNED("uintptr_t", 8),
	SIGNED("intmax_t", 8),
	UNSIGNED("uintmax_t", 8),
	SIGNED("ssize_t", 8),
	UNSIGNED("size_t", 8),
	SIGNED("ptrdiff_t", 8),
	UNSIGNED("uchar_t", 1),
	UNSIGNED("ushort_t", 2),
	UNSIGNED("uint_t", 4),
	UNSIGNED("ulong_t", 8),
	SIGNED("longlong_t", 8),
	UNSIGNED("u_longlong_t", 8),
	UNSIGNED("u_char", 1),
	UNSIGNED("u_short", 2),
	UNSIGNED("u_int", 4),
	UNSIGNED("u_long", 8),
	UNSIGNED("ushort", 2),
	UNSIGNED("uint", 4),
	UNSIGNED("ulong", 8),
	SIGNED("boolean_t", 4),
	SIGNED("pid_t", 4),
	SIGNED("id_t", 4),
	UNSIGNED("uid_t", 4),
	UNSIGNED("gid_t", 4),
	UNSIGNED("mode_t", 4),
	UNSIGNED("dev_t", 8),
	UNSIGNED("ino_t", 8),
	SIGNED("off_t", 8),
	SIGNED("time_t", 8),
	SIGNED("hrtime_t", 8),
	SIGNED("processorid_t", 4),
	SIGNED("wchar_t", 4),
	UNSIGNED("_Bool", 1),
	UNSIGNED("bool", 1),
	UNSIGNED("in_addr_t", 4),
	UNSIGNED("ipaddr_t", 4),
	UNSIGNED("in_port_t", 2),
	UNSIGNED("sa_family_t", 2),
	UNSIGNED("socklen_t", 4),
	SIGNED("off64_t", 8),
	SIGNED("offset_t", 8),
	UNSIGNED("u_offset_t", 8),
	SIGNED("loff_t", 8),
	SIGNED("clock_t", 8),
	SIGNED("clockid_t", 4),
	UNSIGNED("u_int8_t", 1),
	UNSIGNED("u_int16_t", 2),
	UNSIGNED("u_int32_t", 4),
	UNSIGNED("u_int64_t", 8),
	UNSIGNED("__u8", 1),
	UNSIGNED("__u16", 2),
	UNSIGNED("__u32", 4),
	UNSIGNED("__u64", 8),
	SIGNED("__s8", 1),
	SIGNED("__s16", 2),
	SIGNED("__s32", 4),
	SIGNED("__s64", 8),
	POINTER("caddr_t", &type_char),
};

const struct type *type_predefined(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(predefined); i++)
		if (strcmp(predefined[i].name, name) == 0)
			return &predefined[i];
	return NULL;
}

const struct type *type_predefined_at(size_t index)
{
	return index < ARRAY_LENGTH(predefined) ? &predefined[index] : NULL;
}

uint64_t type_wrap(const struct type *type, uint64_t value)
{
	unsigned spare = 64 - 8 * type->size;
	value <<= spare;
	return type->is_signed ? (uint64_t)((int64_t)value >> spare) : value >> spare;
}

/* What a pointer, an array or a function is made from, or NULL. */
static const struct type *derived_from(const struct type *type)
{
	return type_is_pointer(type) ? type->pointee : type->element;
}

bool type_equal(const struct type *a, const struct type *b)
{
	while (a->kind == b->kind && a->length == b->length && derived_from(a)) {
		a = derived_from(a);
		b = derived_from(b);
	}
	if (a->kind != b->kind || a->length != b->length || a->shown_as != b->shown_as)
		return false;
	return type_is_string(a) ||
	       (a->size == b->size && a->is_signed == b->is_signed && a->record == b->record);
}

static bool is_character(const struct type *type)
{
	return type_is_integer(type) && type->size == 1;
}

bool type_is_char_pointer(const struct type *type)
{
	return type_is_pointer(type) && is_character(type->pointee);
}

bool type_is_char_array(const struct type *type)
{
	return type_is_array(type) && is_character(type->element);
}

const struct type *type_promote(const struct type *integer)
{
	return integer->size < type_int.size ? &type_int : integer;
}

const struct type *type_common(const struct type *a, const struct type *b)
{
	a = type_promote(a);
	b = type_promote(b);
	if (a->size != b->size)
		return a->size > b->size ? a : b;
	return a->is_signed && !b->is_signed ? b : a;
}
