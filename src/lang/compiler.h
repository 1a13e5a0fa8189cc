/* What the stages of the front end share. Private to src/lang.
 *
 *   text -> lexer -> parse_* -> syntax tree -> check_* -> checked tree
 *
 * The first error ends a compilation, and all memory belongs to the compiler, so `fail` jumps
 * straight back to the entry point in lang.c. */
#pragma once

#include <setjmp.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"
#include "lang/lang.h"

/* The tag for valid D that dscope cannot compile. All other tags are dtrace's. */
#define TAG_UNSUPPORTED "D_UNSUPPORTED"

/* A pragma about a name, which may be declared before it or after. */
struct annotation {
	const char *pragma, *name;
	struct position position;
};

struct compiler {
	struct program program; /* first, so that the public handle leads back here */
	const struct lang_settings *settings;
	struct arena arena;
	unsigned source_count;
	bool *arguments_used;

	VEC(const struct syntax_clause *) clauses;
	VEC(const struct variable *) variables;
	VEC(const struct aggregation *) aggregations;
	struct map variables_by_name[SCOPE_CLAUSE + 1];
	struct map aggregations_by_name;
	struct map shown_types; /* by the address of their struct type */

	struct map symbols, predefined_symbols;
	struct map predefined_sources; /* those that have been parsed, by their text's address */
	VEC(struct template *) templates;
	VEC(const struct translator *) translators;
	VEC(struct declared_provider) providers;
	const struct expansion *expansion; /* the innermost, or NULL */
	size_t expanded_size;
	uint32_t packing; /* from #pragma pack; 0 for none */
	VEC(uint32_t) outer_packings;
	VEC(struct annotation) annotations;
	struct map attributes_by_name;

	struct map argument_uses; /* by the address of a description's text */
	bool is_note;
	size_t memory_limit; /* of a note */

	const struct syntax_clause *clause; /* the one being checked */
	bool assigns_utag; /* and so has a variable of that name, wherever it is first read */

	jmp_buf *on_failure;
	struct error *err;
	const struct source *failed_source;
};

_Noreturn void fail(struct compiler *compiler, struct position position, const char *tag,
                    const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Runs `step`. Returns -1, with the cause in compiler->err, if it fails. Attempts may nest. */
int attempt(struct compiler *compiler, void (*step)(struct compiler *, void *), void *argument);
/* Fails with the error that an attempt left behind. */
_Noreturn void fail_again(struct compiler *compiler);

void *list_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
                     size_t item_size) __attribute__((returns_nonnull));

/* vec_push for a VEC that lives in the compiler's arena, where a failure cannot leak it. */
#define list_push(compiler, list, ...)                                                             \
	do {                                                                                       \
		__typeof__(*(list)->items) pushed_item = __VA_ARGS__;                              \
		(list)->items = list_make_room(&(compiler)->arena, (list)->items, (list)->count,   \
		                               &(list)->capacity, sizeof pushed_item);             \
		(list)->items[(list)->count++] = pushed_item;                                      \
	} while (0)

/* As the options that have been read so far set it. */
static inline uint32_t string_size_now(const struct compiler *compiler)
{
	uint32_t size = compiler->settings->string_size;
	return size ? size : STRING_SIZE_DEFAULT;
}

static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

/* version.c */

/* routine_find, without those that are newer than the version option. */
const struct routine *routine_in_version(const struct compiler *compiler, const char *name);
/* Whether a routine keeps a script from giving that name to anything else. */
bool routine_reserves(const struct compiler *compiler, const char *name);

/* note.c: these fail only in a note. */

void refuse_in_note(struct compiler *compiler, struct position position);
void check_note_memory(struct compiler *compiler, struct position position);

/* stability.c */

void check_stability(struct compiler *compiler);

/* variable.c */

struct variable *variable_find(struct compiler *compiler, enum variable_scope scope,
                               const char *name);
struct variable *variable_create(struct compiler *compiler, const struct variable *model);
/* Creates the variable, unless an equal declaration has. */
void variable_declare(struct compiler *compiler, const struct variable *model);
/* "", "self->" or "this->". */
const char *scope_prefix(enum variable_scope scope);
