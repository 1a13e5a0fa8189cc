/* Failures, how they are worded, and lists that survive them. */
#include "lang/compiler.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lang/excerpt.h"

#define REASON_SIZE 1024

__attribute__((format(printf, 4, 0))) static void describe(struct error *err,
                                                           struct position position,
                                                           const char *tag, const char *format,
                                                           va_list args, bool has_excerpt)
{
	char reason[REASON_SIZE];
	vsnprintf(reason, sizeof reason, format, args);
	struct buffer excerpt = { 0 };
	if (has_excerpt)
		excerpt_append(&excerpt, position);
	error_format(err, tag, 0, "line %u: %s%s%s", position.line, reason, has_excerpt ? "\n" : "",
	             buffer_text(&excerpt));
	if (position.source->includer)
		error_prepend(err, "\"%s\", ", position.source->name);
	buffer_deinit(&excerpt);
}

int error_at(struct error *err, struct position position, const char *tag, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	describe(err, position, tag, format, args, true);
	va_end(args);
	return -1;
}

void fail(struct compiler *compiler, struct position position, const char *tag, const char *format,
          ...)
{
	va_list args;
	va_start(args, format);
	describe(compiler->err, position, tag, format, args, !compiler->is_note);
	va_end(args);
	compiler->failed_source = position.source;
	fail_again(compiler);
}

void fail_again(struct compiler *compiler)
{
	longjmp(*compiler->on_failure, 1);
}

int attempt(struct compiler *compiler, void (*step)(struct compiler *, void *), void *argument)
{
	jmp_buf *outer = compiler->on_failure;
	jmp_buf here;
	if (setjmp(here)) {
		compiler->on_failure = outer;
		return -1;
	}
	compiler->on_failure = &here;
	step(compiler, argument);
	compiler->on_failure = outer;
	return 0;
}

void *list_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
                     size_t item_size)
{
	if (items && count < *capacity)
		return items;
	*capacity = count ? count * 2 : 2;
	void *grown = arena_alloc(arena, *capacity * item_size);
	if (items)
		memcpy(grown, items, count * item_size);
	return grown;
}
