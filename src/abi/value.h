/* How values are laid out in records, in keys and in variables. All is made of 8-byte words. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In generated code a string is the address of one of these, in memory that no other process can
 * write. `text` is filled up with NULs to the next multiple of 8 after `length`, and holds no NUL
 * before it, so equal strings are equal words. Zeroed memory is the empty string. */
struct string {
	uint64_t length; /* at most the program's `strsize` */
	char text[];
};

/* A string variable is a word that tells whether it is null, and then STRING_SIZE(strsize). */
#define STRING_MARK_SIZE 8
/* Bytes that a string of that length takes. */
#define STRING_SIZE(length) (((uint64_t)(length) & ~(uint64_t)7) + 16)

enum value_kind {
	VALUE_INTEGER, /* a word, extended from `size` bytes as its signedness says */
	VALUE_STRING,  /* a struct string, taking STRING_SIZE(length) */
	VALUE_BYTES,   /* laid out like a string, but NULs may be part of it */
	/* Strings that travel as one word, the 8 bytes at context.probe (the probe's id, then the
	 * pid). The consumer looks the text up. In the order of enum probe_part. */
	VALUE_PROBE_PROVIDER,
	VALUE_PROBE_MODULE,
	VALUE_PROBE_FUNCTION,
	VALUE_PROBE_NAME,
	/* Laid out as abi/stack.h says. */
	VALUE_STACK,    /* ustack() and jstack() */
	VALUE_ADDRESS,  /* uaddr() */
	VALUE_FUNCTION, /* usym() and ufunc() */
	VALUE_MODULE,   /* umod() */
};

static inline bool value_has_frames(enum value_kind kind)
{
	return kind >= VALUE_STACK;
}

struct value_type {
	enum value_kind kind;
	uint32_t size; /* of an integer: 1, 2, 4 or 8; of bytes, if it is fixed; the most frames */
	bool is_signed;
};

static inline int64_t integer_extend(uint64_t word, uint8_t size, bool is_signed)
{
	unsigned spare = (64 - 8 * size) % 64;
	return is_signed ? (int64_t)(word << spare) >> spare : (int64_t)(word << spare >> spare);
}

enum probe_part {
	PROBE_PART_PROVIDER,
	PROBE_PART_MODULE,
	PROBE_PART_FUNCTION,
	PROBE_PART_NAME,
	PROBE_PART_COUNT,
};

/* A D pointer is an address in the target, or an offset under one of these tags, which no address
 * has. Arithmetic on it is plain; the runtime checks it when it is followed. None leads to a
 * this-> string, whose length generated code trusts. */
enum pointer_space {
	POINTER_SCRATCH = 0xd5c0, /* from alloca() and copyin() */
	POINTER_GLOBALS,
	POINTER_THREAD, /* self-> */
	POINTER_LOCALS, /* the structs and arrays of this-> */
};

#define POINTER_TAG_SHIFT 48
#define POINTER_INTO(space, offset) ((uint64_t)(space) << POINTER_TAG_SHIFT | (offset))

/* The numbers are dtrace's: ERROR gets them as arg4. */
enum fault {
	FAULT_BAD_ADDRESS = 1,
	FAULT_BAD_ALIGNMENT = 2,
	FAULT_ILLEGAL_OPERATION = 3,
	FAULT_DIVIDE_BY_ZERO = 4,
	FAULT_NO_SCRATCH = 5,
	FAULT_READ_DENIED = 7, /* the system keeps the tracer from the memory */
	FAULT_BAD_SIZE = 10,
	FAULT_BAD_INDEX = 11,
};
