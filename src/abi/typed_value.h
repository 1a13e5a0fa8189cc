/* As much of a D type as print() needs to show a value of it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* No type is nested deeper, and a record holds no more of a value. */
#define PRINT_DEPTH_MAX 64
#define PRINT_BYTES_MAX (64 * 1024)

enum shown_kind {
	SHOWN_INTEGER, /* an enum too */
	SHOWN_CHARACTER,
	SHOWN_POINTER,
	SHOWN_FLOAT,
	SHOWN_STRING,
	SHOWN_ARRAY,
	SHOWN_RECORD,
};

struct shown_member {
	const char *name; /* may be NULL */
	const struct shown_type *type;
	uint32_t offset;
	uint8_t bit_offset, bit_width; /* a width of 0 unless it is a bit-field */
};

struct shown_constant {
	const char *name;
	int64_t value;
};

struct shown_type {
	enum shown_kind kind;
	const char *name;
	uint32_t size;
	uint32_t height; /* 1 for a type without parts */
	bool is_signed;
	uint32_t count; /* of members, elements or constants */
	const struct shown_member *members;
	const struct shown_type *element;
	const struct shown_constant *constants;
};

static inline uint32_t shown_bytes(const struct shown_type *type)
{
	return type->size < PRINT_BYTES_MAX ? type->size : PRINT_BYTES_MAX;
}
