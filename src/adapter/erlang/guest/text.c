/* The VM's %T reads the whole of a list or a binary before it prints any, and takes quadratic time
 * for an integer. So it is given only small terms here, and its notation is kept for the rest. */
#include "adapter/erlang/guest/text.h"

enum {
	ROOM = sizeof((struct text *)0)->bytes - 1,
	MAX_DEPTH = 32,
	MAX_INTEGER_WORDS = 16
};

enum {
	TAG_MASK = 3,
	TAG_BOXED = 2,
	HEADER_KIND_MASK = 0x3c,
	HEADER_HEAP_BINARY = 0x24,
	HEADER_WORDS_SHIFT = 6
};

/* These are of the NIF interface. */
enum {
	TYPE_BITSTRING = 2,
	TYPE_INTEGER = 5,
	TYPE_LIST = 6,
	TYPE_MAP = 7,
	TYPE_TUPLE = 11,
	FROM_FIRST_KEY = 1
};

struct map_iterator {
	void *opaque[7];
};

IMPORTED int enif_term_type(void *env, term value);
IMPORTED int enif_map_iterator_create(void *env, term map, struct map_iterator *iterator, int from);
IMPORTED int enif_map_iterator_get_pair(void *env, struct map_iterator *iterator, term *key,
                                        term *value);
IMPORTED int enif_map_iterator_next(void *env, struct map_iterator *iterator);
IMPORTED void enif_map_iterator_destroy(void *env, struct map_iterator *iterator);
IMPORTED int erts_printf_term(int (*write)(void *context, const char *bytes, size_t size),
                              void *context, term value, long precision);

static void put_term(struct text *text, term value, int depth);

/* The length passes ROOM only if something was left out. */
static bool is_cut(const struct text *text)
{
	return text->length > ROOM;
}

static void put_char(struct text *text, char c)
{
	if (!is_cut(text))
		text->bytes[text->length++] = c;
}

static void put_string(struct text *text, const char *string)
{
	while (*string)
		put_char(text, *string++);
}

static int put_bytes(void *text, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		put_char(text, bytes[i]);
	return (int)size;
}

static void put_small_term(struct text *text, term value)
{
	erts_printf_term(put_bytes, text, value, INT32_MAX);
}

static void put_number(struct text *text, uintptr_t number)
{
	if (number >= 10)
		put_number(text, number / 10);
	put_char(text, (char)('0' + number % 10));
}

static const void *unbox(term value)
{
	return (const void *)(value - TAG_BOXED);
}

static void put_integer(struct text *text, term value)
{
	if ((value & TAG_MASK) == TAG_BOXED &&
	    *(const term *)unbox(value) >> HEADER_WORDS_SHIFT > MAX_INTEGER_WORDS)
		put_string(text, "<huge integer>");
	else
		put_small_term(text, value);
}

/* A binary on a process's heap is small. Any other only refers to its bytes, so a copy can refer to
 * fewer. */
static void put_bitstring(struct text *text, term value)
{
	const struct beam_binary *binary = unbox(value);
	struct beam_binary start;
	if (binary->size > ROOM && (binary->header & HEADER_KIND_MASK) != HEADER_HEAP_BINARY) {
		start = *binary;
		start.size = ROOM;
		value = (term)&start + TAG_BOXED;
	}
	put_small_term(text, value);
}

static bool is_printable(int c)
{
	return (c >= ' ' && c < 127) || (c >= 160 && c < 256) || c == '\n' || c == '\t' ||
	       c == '\r';
}

/* Fails, with the text as it was, unless what fits of the list is printable. */
static bool put_as_string(struct text *text, term list)
{
	size_t start = text->length;
	term head;
	int c;
	put_char(text, '"');
	while (!is_cut(text) && list != NIL) {
		if (!enif_get_list_cell(NULL, list, &head, &list) ||
		    !enif_get_int(NULL, head, &c) || !is_printable(c)) {
			text->length = start;
			return false;
		}
		if (c == '\n' || c == '"')
			put_char(text, '\\');
		put_char(text, (char)(c == '\n' ? 'n' : c));
	}
	put_char(text, '"');
	return true;
}

static void put_list(struct text *text, term list, int depth)
{
	term head;
	if (list != NIL && put_as_string(text, list))
		return;
	put_char(text, '[');
	for (int i = 0; !is_cut(text) && enif_get_list_cell(NULL, list, &head, &list); i++) {
		put_string(text, i ? "," : "");
		put_term(text, head, depth);
	}
	if (list != NIL) {
		put_char(text, '|');
		put_term(text, list, depth);
	}
	put_char(text, ']');
}

static void put_elements(struct text *text, const term *elements, int count, int depth)
{
	put_char(text, '{');
	for (int i = 0; !is_cut(text) && i < count; i++) {
		put_string(text, i ? "," : "");
		put_term(text, elements[i], depth);
	}
	put_char(text, '}');
}

static void put_tuple(struct text *text, term tuple, int depth)
{
	const term *elements;
	int count;
	if (enif_get_tuple(NULL, tuple, &count, &elements))
		put_elements(text, elements, count, depth);
}

static void put_map(struct text *text, term map, int depth)
{
	struct map_iterator iterator;
	term key, value;
	if (!enif_map_iterator_create(NULL, map, &iterator, FROM_FIRST_KEY))
		return;
	put_string(text, "#{");
	for (int i = 0; !is_cut(text) && enif_map_iterator_get_pair(NULL, &iterator, &key, &value);
	     i++) {
		put_string(text, i ? "," : "");
		put_term(text, key, depth);
		put_string(text, "=>");
		put_term(text, value, depth);
		enif_map_iterator_next(NULL, &iterator);
	}
	put_char(text, '}');
	enif_map_iterator_destroy(NULL, &iterator);
}

static void put_term(struct text *text, term value, int depth)
{
	if (is_cut(text) || depth == MAX_DEPTH) {
		put_string(text, "...");
		return;
	}
	switch (enif_term_type(NULL, value)) {
	case TYPE_BITSTRING:
		put_bitstring(text, value);
		break;
	case TYPE_INTEGER:
		put_integer(text, value);
		break;
	case TYPE_LIST:
		put_list(text, value, depth + 1);
		break;
	case TYPE_MAP:
		put_map(text, value, depth + 1);
		break;
	case TYPE_TUPLE:
		put_tuple(text, value, depth + 1);
		break;
	default:
		put_small_term(text, value);
	}
}

/* Returns errno, for finish(). */
static int begin(struct text *text)
{
	text->length = 0;
	return *errno_location();
}

static const char *finish(struct text *text, int saved_errno)
{
	if (is_cut(text)) {
		text->length = ROOM - (sizeof "..." - 1);
		put_string(text, "...");
	}
	text->bytes[text->length] = '\0';
	*errno_location() = saved_errno;
	return text->bytes;
}

const char *text_of_term(struct text *text, term value)
{
	int saved_errno = begin(text);
	put_term(text, value, 0);
	return finish(text, saved_errno);
}

const char *text_of_pair(struct text *text, term first, term second)
{
	int saved_errno = begin(text);
	put_elements(text, (const term[]){ first, second }, 2, 1);
	return finish(text, saved_errno);
}

const char *text_of_function(struct text *text, const struct beam_function *function)
{
	int saved_errno = begin(text);
	put_small_term(text, function->module);
	put_char(text, ':');
	put_small_term(text, function->name);
	put_char(text, '/');
	put_number(text, function->arity);
	return finish(text, saved_errno);
}

bool text_equals(const struct text *text, const char *string)
{
	size_t i = 0;
	while (string[i] && text->bytes[i] == string[i])
		i++;
	return text->bytes[i] == string[i];
}
