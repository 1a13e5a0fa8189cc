#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

enum {
	BLOCK_SIZE = 32 * 1024
};

struct arena_block {
	struct arena_block *older;
	size_t used, capacity;
	alignas(max_align_t) char bytes[];
};

/* A block that is shared is cleared bit by bit, so that its unused pages are never touched. */
void *arena_alloc(struct arena *arena, size_t size)
{
	struct arena_block *block = arena->newest;
	size = align_up(size, alignof(max_align_t));
	if (!block || block->capacity - block->used < size) {
		block = size > BLOCK_SIZE ? xcalloc(1, sizeof *block + size)
		                          : xrealloc(NULL, 1, sizeof *block + BLOCK_SIZE);
		*block = (struct arena_block){ arena->newest, 0, MAX(size, BLOCK_SIZE) };
		arena->newest = block;
	}
	char *bytes = block->bytes + block->used;
	block->used += size;
	arena->size += size;
	return size > BLOCK_SIZE ? bytes : memset(bytes, 0, size);
}

void *arena_memdup(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena_alloc(arena, size);
	return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
	return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_strndup(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	int length = vsnprintf(NULL, 0, format, args);
	va_end(args);
	size_t size = length < 0 ? 1 : (size_t)length + 1;
	char *text = arena_alloc(arena, size);
	va_start(args, format);
	vsnprintf(text, size, format, args);
	va_end(args);
	return text;
}

void arena_deinit(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *block = arena->newest;
		arena->newest = block->older;
		free(block);
	}
	arena->size = 0;
}
