/* json(): follows a selector such as "a.b[2].c" through JSON text. It looks only at what lies
 * before the value, so text that strsize has cut still answers for its first part. Each step
 * takes and returns a place in a NUL-terminated string, or NULL once the search has failed. */
#include "runtime/text.h"

static bool is_blank(char character)
{
	return character == ' ' || character == '\t' || character == '\n' || character == '\r';
}

static const char *skip_blanks(const char *at)
{
	while (at && is_blank(*at))
		at++;
	return at;
}

/* To what follows `mark`, with the blanks on both sides. */
static const char *skip_mark(const char *at, char mark)
{
	at = skip_blanks(at);
	return at && *at == mark ? skip_blanks(at + 1) : NULL;
}

static const char *skip_string(const char *at)
{
	for (at++; *at != '"'; at++)
		if (!*at || (*at == '\\' && !*++at))
			return NULL;
	return at + 1;
}

static const char *skip_container(const char *at)
{
	uint64_t depth = 0;
	do {
		if (!*at)
			return NULL;
		depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
		at = *at == '"' ? skip_string(at) : at + 1;
	} while (at && depth);
	return at;
}

/* A number, true, false or null. At the text's end it may have been cut, and does not count. */
static const char *skip_word(const char *start)
{
	const char *at = start;
	while (*at && *at != ',' && *at != '}' && *at != ']' && !is_blank(*at))
		at++;
	return *at && at > start ? at : NULL;
}

static const char *skip_value(const char *at)
{
	if (!at)
		return NULL;
	if (*at == '"')
		return skip_string(at);
	return *at == '{' || *at == '[' ? skip_container(at) : skip_word(at);
}

static const char *find_member(const char *at, const char *name, uint64_t length)
{
	for (at = skip_mark(at, '{'); at && *at == '"'; at = skip_mark(skip_value(at), ',')) {
		const char *key = at + 1, *end = skip_string(at);
		bool matches = end && (uint64_t)(end - 1 - key) == length;
		for (uint64_t i = 0; matches && i < length; i++)
			matches = key[i] == name[i];
		at = skip_mark(end, ':');
		if (matches)
			return at;
	}
	return NULL;
}

static const char *find_element(const char *at, const char *digits, uint64_t length)
{
	uint64_t index = 0;
	for (uint64_t i = 0; i < length; i++) {
		if (digits[i] < '0' || digits[i] > '9' || index > UINT32_MAX)
			return NULL;
		index = index * 10 + (digits[i] - '0');
	}
	for (at = skip_mark(at, '['); at && index; index--)
		at = skip_mark(skip_value(at), ',');
	return at;
}

static bool ends_step(char character)
{
	return !character || character == '.' || character == '[' || character == ']';
}

const struct string *rt_json(const struct string *json, const struct string *selector)
{
	const char *at = skip_blanks(json->text);
	for (const char *step = selector->text; at && *step;) {
		uint64_t length = 0;
		while (!ends_step(step[length]))
			length++;
		if (length)
			at = (*at == '[' ? find_element : find_member)(at, step, length);
		step += length ? length : 1;
	}
	const char *end = skip_value(at);
	if (!end)
		return null_string(current_context());
	bool is_quoted = *at == '"';
	return string_part(json, at - json->text + is_quoted, end - json->text - is_quoted);
}
