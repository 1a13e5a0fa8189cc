#include "gen/manifest/names.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "gen/manifest/model.h"
#include "lang/token.h"

/* LTTng has 255 characters for a provider's and an event's name together. */
#define NAME_LENGTH_MAX 120

#define SPACED(id, spelling, role) " " spelling
/* D's keywords, which include most of C's; the rest of C's and C++'s; and common macros. */
static const char reserved_words[] = KEYWORDS(
	SPACED) " alignas alignof and and_eq asm bitand bitor bool catch class co_await co_return "
		"co_yield"
		" compl concept const_cast consteval constexpr constinit decltype delete "
		"dynamic_cast"
		" explicit export false friend mutable namespace new noexcept not not_eq nullptr "
		"operator or"
		" or_eq private protected public reinterpret_cast requires static_assert "
		"static_cast template"
		" thread_local throw true try typeid typename typeof typeof_unqual using virtual "
		"xor xor_eq"
		" NULL EOF complex defined errno i386 linux noreturn stderr stdin stdout unix ";

static bool ends_with(const char *text, const char *end)
{
	size_t length = strlen(text), end_length = strlen(end);
	return length >= end_length && strcmp(text + length - end_length, end) == 0;
}

/* The likes of INT32_MAX. */
static bool is_limit_macro(const char *name)
{
	static const char *const starts[] = { "INT",   "UINT",   "PTRDIFF_", "SIG_ATOMIC_",
		                              "SIZE_", "WCHAR_", "WINT_" };
	for (size_t i = 0; i < ARRAY_LENGTH(starts); i++)
		if (strncmp(name, starts[i], strlen(starts[i])) == 0)
			return ends_with(name, "_MIN") || ends_with(name, "_MAX") ||
			       ends_with(name, "_WIDTH");
	return false;
}

static bool is_reserved(const char *name, struct arena *arena)
{
	return strstr(reserved_words, arena_printf(arena, " %s ", name)) || ends_with(name, "_t") ||
	       is_limit_macro(name);
}

/* The runs of letters and digits, with one underscore between them. */
static char *join_words(const char *text, struct arena *arena)
{
	char *joined = arena_alloc(arena, strlen(text) + 1), *end = joined;
	for (const char *at = text; *at; at++) {
		if (!isalnum((unsigned char)*at))
			continue;
		if (end > joined && !isalnum((unsigned char)at[-1]))
			*end++ = '_';
		*end++ = *at;
	}
	return joined;
}

int name_from_text(const struct element *element, const char *text, struct arena *arena,
                   const char **name, struct error *err)
{
	const char *words = join_words(text, arena);
	if (!*words)
		return error_at_line(err, element->line,
		                     "the name '%s' has no ASCII letter or digit", text);
	if (strlen(words) > NAME_LENGTH_MAX)
		return error_at_line(err, element->line,
		                     "the name '%.20s...' is longer than %d characters", text,
		                     NAME_LENGTH_MAX);
	bool starts_badly = isdigit((unsigned char)*words) ||
	                    !strncasecmp(words, MANIFEST_OWN_PREFIX, strlen(MANIFEST_OWN_PREFIX));
	*name = arena_printf(arena, "%s%s%s", starts_badly ? "_" : "", words,
	                     is_reserved(words, arena) ? "_" : "");
	return 0;
}

struct claim {
	const struct element *element;
	const char *text;
};

int name_claim(struct map *scope, const char *name, const struct element *element, const char *text,
               struct arena *arena, struct error *err)
{
	const struct claim *first = map_get(scope, name, strlen(name));
	if (first && strcmp(first->text, text) == 0)
		return error_at_line(err, element->line, "%s '%s' is already defined on line %u",
		                     element->name, text, first->element->line);
	if (first)
		return error_at_line(err, element->line,
		                     "%s '%s' and %s '%s' of line %u would both be named %s",
		                     element->name, text, first->element->name, first->text,
		                     first->element->line, name);
	struct claim claim = { element, text };
	map_put(scope, name, strlen(name), arena_memdup(arena, &claim, sizeof claim));
	return 0;
}
