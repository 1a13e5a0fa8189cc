/* Heap allocation that ends the process when memory runs out. Targets survive the death of
 * either tracer process, so no caller needs a path for that. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Zeroed. */
void *xcalloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *xrealloc(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *bytes, size_t size) __attribute__((malloc, returns_nonnull));
char *xstrdup(const char *text) __attribute__((malloc, returns_nonnull));
char *xasprintf(const char *format, ...)
	__attribute__((malloc, returns_nonnull, format(printf, 1, 2)));

/* `unit` is a power of two. */
static inline size_t align_up(size_t value, size_t unit)
{
	return (value + unit - 1) & ~(unit - 1);
}

static inline size_t align_down(size_t value, size_t unit)
{
	return value & ~(unit - 1);
}
