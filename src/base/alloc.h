/* Heap allocation that never returns NULL. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* libiberty has functions of these names, with other parameters. */
#define ALLOCATOR(name) __asm__("dscope_" #name) __attribute__((returns_nonnull))

/* What they do when memory runs out. dscope ends: targets survive the death of either tracer
 * process. libdscope has its own, which leaves the call (lib/attempt.h); so a structure that it
 * uses must be fit to destroy at every allocation. */
void alloc_exhausted(void) __attribute__((noreturn));

/* Zeroed. */
void *xcalloc(size_t count, size_t size) ALLOCATOR(xcalloc) __attribute__((malloc));
void *xrealloc(void *old, size_t count, size_t size) ALLOCATOR(xrealloc);
void *xmemdup(const void *bytes, size_t size) ALLOCATOR(xmemdup) __attribute__((malloc));
char *xstrdup(const char *text) ALLOCATOR(xstrdup) __attribute__((malloc));
char *xasprintf(const char *format, ...) ALLOCATOR(xasprintf)
	__attribute__((malloc, format(printf, 1, 2)));

/* `unit` is a power of two. */
static inline size_t align_up(size_t value, size_t unit)
{
	return (value + unit - 1) & ~(unit - 1);
}

static inline size_t align_down(size_t value, size_t unit)
{
	return value & ~(unit - 1);
}
