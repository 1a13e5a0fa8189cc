/* D's subroutines that find or pick a part of a string. One that finds nothing yields NULL. */
#include "runtime/text.h"

#define NOT_FOUND (-1)

static int64_t clamp(int64_t value, int64_t most)
{
	return value < 0 ? 0 : value > most ? most : value;
}

static bool occurs_at(const struct string *string, int64_t at, const struct string *part)
{
	for (uint64_t i = 0; i < part->length; i++)
		if (string->text[at + i] != part->text[i])
			return false;
	return true;
}

int64_t rt_index(const struct string *string, const struct string *part, int64_t start)
{
	int64_t last = string->length - part->length;
	for (int64_t at = clamp(start, string->length); at <= last; at++)
		if (occurs_at(string, at, part))
			return at;
	return NOT_FOUND;
}

int64_t rt_rindex(const struct string *string, const struct string *part, int64_t start)
{
	int64_t at = string->length - part->length;
	if (start != ARGUMENT_ABSENT && start < at)
		at = start < 0 && !part->length ? 0 : start;
	for (; at >= 0; at--)
		if (occurs_at(string, at, part))
			return at;
	return NOT_FOUND;
}

static const struct string *rest_from(const struct string *string, int64_t at)
{
	if (at == NOT_FOUND)
		return null_string(current_context());
	return string_part(string, at, string->length);
}

const struct string *rt_strstr(const struct string *string, const struct string *part)
{
	return rest_from(string, rt_index(string, part, 0));
}

const struct string *rt_strchr(const struct string *string, int64_t character)
{
	for (uint64_t at = 0; at <= string->length; at++)
		if (string->text[at] == (char)character)
			return rest_from(string, at);
	return rest_from(string, NOT_FOUND);
}

const struct string *rt_strrchr(const struct string *string, int64_t character)
{
	int64_t at = string->length;
	while (at != NOT_FOUND && string->text[at] != (char)character)
		at--;
	return rest_from(string, at);
}

const struct string *rt_substr(const struct string *string, int64_t start, int64_t count)
{
	int64_t length = string->length, end = length;
	if (start < 0)
		start += length;
	if (count != ARGUMENT_ABSENT)
		end = (count < 0 ? length : start) + count;
	end = clamp(end, length);
	return string_part(string, clamp(start, end), end);
}

static bool is_among(const struct string *set, char character)
{
	for (uint64_t i = 0; i < set->length; i++)
		if (set->text[i] == character)
			return true;
	return false;
}

/* The text is kept in scratch memory, which a script can write, so it is read as any pointer is. */
static const struct string *next_token(struct context *context, const struct string *delimiters)
{
	if (!context->next_token) {
		raise_fault(context, FAULT_BAD_ADDRESS, 0);
		return NULL;
	}
	const struct string *rest = rt_copyinstr(context->next_token, UINT64_MAX);
	if (!rest)
		return NULL;
	uint64_t start = 0;
	while (start < rest->length && is_among(delimiters, rest->text[start]))
		start++;
	uint64_t end = start;
	while (end < rest->length && !is_among(delimiters, rest->text[end]))
		end++;
	context->next_token += end;
	/* The token takes the place of `rest`, so that many calls fit into one statement. */
	context->strings_used -= STRING_SIZE(rest->length);
	if (start == end)
		return null_string(context);
	struct text token = text_begin();
	text_add_bytes(&token, rest->text + start, end - start);
	return text_end(&token);
}

const struct string *rt_strtok(const struct string *string, const struct string *delimiters)
{
	struct context *context = current_context();
	if (string != null_string(context)) {
		uint64_t copy = rt_alloca(string->length + 1);
		if (!copy || !rt_bcopy_string(string, copy, string->length))
			return NULL;
		context->next_token = copy;
	}
	return next_token(context, delimiters);
}
