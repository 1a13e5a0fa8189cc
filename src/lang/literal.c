/* Integer, character and string constants. */
#include <string.h>

#include "lang/parser.h"

#define QUOTED_DIGITS_MAX 64

/* 16 for a character that is no digit. */
static unsigned digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	return isxdigit((uint8_t)c) ? tolower((uint8_t)c) - 'a' + 10 : 16;
}

struct suffix {
	bool is_unsigned;
	unsigned longs;
};

static const char *read_suffix(const char *text, struct suffix *suffix)
{
	for (;; text++) {
		if ((*text == 'u' || *text == 'U') && !suffix->is_unsigned)
			suffix->is_unsigned = true;
		else if ((*text == 'l' || *text == 'L') && suffix->longs < 2)
			suffix->longs++;
		else
			return text;
	}
}

/* As in C, the first type that holds the value. A decimal is unsigned only as a last resort. */
static const struct type *constant_type(uint64_t value, struct suffix suffix, bool is_decimal)
{
	if (!suffix.longs && !suffix.is_unsigned && value <= INT32_MAX)
		return &type_int;
	if (!suffix.longs && (suffix.is_unsigned || !is_decimal) && value <= UINT32_MAX)
		return &type_uint;
	if (!suffix.is_unsigned && value <= INT64_MAX)
		return suffix.longs == 2 ? &type_long_long : &type_long;
	return suffix.longs == 2 ? &type_ulong_long : &type_ulong;
}

const char *read_integer(struct compiler *compiler, const char *text, const char *overflow_tag,
                         struct token *token)
{
	bool is_hex =
		text[0] == '0' && tolower((uint8_t)text[1]) == 'x' && digit_value(text[2]) < 16;
	unsigned base = text[0] == '0' ? 8 : 10;
	const char *digits = text;
	if (is_hex) {
		base = 16;
		digits += 2;
	}
	const char *end = digits + strspn(digits, is_hex ? "0123456789abcdefABCDEF" : "0123456789");
	int quoted = end - text < QUOTED_DIGITS_MAX ? (int)(end - text) : QUOTED_DIGITS_MAX;

	uint64_t value = 0;
	for (const char *digit = digits; digit < end; digit++) {
		if (digit_value(*digit) >= base)
			fail(compiler, token->position, "D_INT_DIGIT",
			     "constant %.*s contains invalid digit %c", quoted, text, *digit);
		if (__builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit_value(*digit), &value))
			fail(compiler, token->position, overflow_tag,
			     "constant %.*s results in integer overflow", quoted, text);
	}
	struct suffix suffix = { 0 };
	end = read_suffix(end, &suffix);
	token->kind = TOKEN_NUMBER;
	token->value = value;
	token->type = constant_type(value, suffix, base == 10);
	return end;
}

void lex_number(struct parser *parser, struct token *token)
{
	const char *rest = parser->next + strspn(parser->next, "0123456789");
	if (*rest == '.' || (tolower((uint8_t)*rest) == 'e' && isdigit((uint8_t)rest[1])))
		fail(parser->compiler, token->position, "D_SYNTAX",
		     "floating-point constants are not permitted");
	parser->next = read_integer(parser->compiler, parser->next, "D_INT_OFLOW", token);
}

static const char *read_code(const char *text, unsigned base, unsigned most_digits, char *out)
{
	unsigned code = 0;
	for (unsigned i = 0; i < most_digits && digit_value(*text) < base; i++)
		code = code * base + digit_value(*text++);
	*out = (char)code;
	return text;
}

/* `text` follows a backslash. As in dtrace, an unknown escape keeps its backslash, and in a
 * string \' and \? are unknown. */
static const char *read_escape(const char *text, bool in_string, char *out)
{
	static const char letters[] = "abfnrtv\\\"'?";
	static const char meanings[] = "\a\b\f\n\r\t\v\\\"'?";
	const char *letter = strchr(letters, *text);
	if (letter && !(in_string && strchr("'?", *letter))) {
		*out = meanings[letter - letters];
		return text + 1;
	}
	if (digit_value(*text) < 8)
		return read_code(text, 8, 3, out);
	if (*text == 'x' && digit_value(text[1]) < 16)
		return read_code(text + 1, 16, 2, out);
	*out = '\\';
	return text;
}

static bool ends_line(char c)
{
	return c == '\n' || c == '\0';
}

/* An editor may have replaced only the closing mark. */
static void refuse_typographic_end(struct parser *parser, const char *end)
{
	static const char *const marks[] = { "\u201d", "\u201c", "\u2019", "\u2018" };
	for (size_t i = *parser->next == '"' ? 0 : 2, last = i + 1; i <= last; i++) {
		const char *mark =
			memmem(parser->next, end - parser->next, marks[i], strlen(marks[i]));
		if (mark)
			refuse_lookalike(parser, mark);
	}
}

/* Reads a quoted constant into token->text. Returns its length, since it may hold NULs. */
static size_t read_quoted(struct parser *parser, struct token *token, const char *what,
                          const char *newline_tag)
{
	const char *start = parser->next + 1;
	const char *end = start;
	while (*end != *parser->next) {
		if (ends_line(*end)) {
			refuse_typographic_end(parser, end);
			fail(parser->compiler, token->position, newline_tag, "%s encountered in %s",
			     *end ? "newline" : "end-of-file", what);
		}
		end += *end == '\\' && !ends_line(end[1]) ? 2 : 1;
	}
	char *text = arena_alloc(&parser->compiler->arena, end - start + 1);
	size_t length = 0;
	for (const char *next = start; next < end; length++) {
		text[length] = *next++;
		if (text[length] == '\\')
			next = read_escape(next, *parser->next == '"', &text[length]);
	}
	parser->next = end + 1;
	token->text = text;
	return length;
}

void lex_string(struct parser *parser, struct token *token)
{
	token->kind = TOKEN_TEXT;
	read_quoted(parser, token, "string literal", "D_STR_NL");
}

void lex_character(struct parser *parser, struct token *token)
{
	size_t length = read_quoted(parser, token, "character constant", "D_CHR_NL");
	if (length == 0)
		fail(parser->compiler, token->position, "D_CHR_NULL", "empty character constant");
	if (length > sizeof token->value)
		fail(parser->compiler, token->position, "D_CHR_OFLOW",
		     "character constant is too long");
	token->kind = TOKEN_NUMBER;
	for (size_t i = 0; i < length; i++)
		token->value = token->value << 8 | (uint8_t)token->text[i];
	token->type = length <= type_int.size ? &type_int : &type_long;
	/* A lone character has the value that a string's element would have. */
	token->value = type_wrap(length == 1 ? &type_char : token->type, token->value);
}
