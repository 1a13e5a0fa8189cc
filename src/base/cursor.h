/* Reads bytes that come from outside. A read past the end yields zero or NULL and sets `failed`,
 * which stays set, so a parser may check once after several reads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *next;
	size_t left;
	bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){ bytes, size, false };
}

static inline const void *cursor_take(struct cursor *cursor, size_t size)
{
	if (cursor->failed || size > cursor->left) {
		cursor->failed = true;
		return NULL;
	}
	const uint8_t *taken = cursor->next;
	cursor->next += size;
	cursor->left -= size;
	return taken;
}

/* A little-endian integer of up to 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
	uint64_t value = 0;
	const void *bytes = cursor_take(cursor, size);
	if (bytes)
		memcpy(&value, bytes, size);
	return value;
}

static inline const char *cursor_string(struct cursor *cursor)
{
	size_t length = cursor->left ? strnlen((const char *)cursor->next, cursor->left) : 0;
	return cursor_take(cursor, length + 1);
}
