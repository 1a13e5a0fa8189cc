/* Parses the format of printf and printa. */
#include <ctype.h>
#include <string.h>

#include "lang/check.h"

#define FIELD_SIZE_MAX 65535
#define ADDRESS_WIDTH 16

struct scanner {
	struct compiler *compiler;
	struct position position;
	const char *next;
	unsigned number; /* of the conversion in hand, from 1 */
};

enum conversion_class conversion_class(char conversion)
{
	static const struct {
		const char *letters;
		enum conversion_class class;
	} rows[] = {
		{ "cCdiYT", CONVERSION_INTEGER }, { "auoxXp", CONVERSION_SCALAR },
		{ "sS", CONVERSION_STRING },      { "eEfFgG", CONVERSION_FLOAT },
		{ "A", CONVERSION_SYMBOL },       { "k", CONVERSION_STACK },
	};
	for (size_t i = 0; conversion && i < ARRAY_LENGTH(rows); i++)
		if (strchr(rows[i].letters, conversion))
			return rows[i].class;
	return CONVERSION_UNKNOWN;
}

static _Noreturn void fail_conversion(struct scanner *scanner, const char *complaint)
{
	fail(scanner->compiler, scanner->position, "D_SYNTAX", "format conversion #%u %s",
	     scanner->number, complaint);
}

static int32_t scan_number(struct scanner *scanner)
{
	int32_t value = 0;
	for (; isdigit((uint8_t)*scanner->next); scanner->next++) {
		value = value * 10 + (*scanner->next - '0');
		if (value > FIELD_SIZE_MAX)
			fail(scanner->compiler, scanner->position, "D_SYNTAX",
			     "format conversion #%u has a width or precision above %d",
			     scanner->number, FIELD_SIZE_MAX);
	}
	if (*scanner->next == '$')
		fail_conversion(scanner, "uses unsupported positional format (%n$)");
	return value;
}

static uint16_t flag_for(char c)
{
	static const char letters[] = "-+ #0'@";
	static const uint16_t flags[] = { FORMAT_LEFT,      FORMAT_PLUS, FORMAT_SPACE,
		                          FORMAT_ALTERNATE, FORMAT_ZERO, FORMAT_GROUP,
		                          FORMAT_AGGREGATE };
	const char *letter = c ? strchr(letters, c) : NULL;
	return letter ? flags[letter - letters] : 0;
}

static void scan_star(struct scanner *scanner, struct format_piece *piece, bool after_dot)
{
	uint16_t flag = after_dot ? FORMAT_PRECISION_ARG : FORMAT_WIDTH_ARG;
	if (piece->flags & flag)
		fail_conversion(scanner, after_dot
		                                 ? "has more than one '*' for the output precision"
		                                 : "has more than one '*' for the output width");
	piece->flags |= flag;
	if (after_dot)
		piece->precision = FORMAT_NO_PRECISION;
	scanner->next++;
}

/* As in dtrace, flags, width and precision may come in any order: %@8d is %8@d. */
static void scan_modifiers(struct scanner *scanner, struct format_piece *piece)
{
	for (bool after_dot = false;;) {
		char c = *scanner->next;
		int32_t *field = after_dot ? &piece->precision : &piece->width;
		if (isdigit((uint8_t)c) && (c != '0' || after_dot)) {
			*field = scan_number(scanner);
			continue;
		}
		if (c == '*') {
			scan_star(scanner, piece, after_dot);
			continue;
		}
		if (c == '.') {
			if (after_dot)
				fail_conversion(scanner, "has more than one '.' specified");
			after_dot = true;
			piece->precision = 0;
		} else if (c == '?') {
			*field = ADDRESS_WIDTH;
		} else if (flag_for(c)) {
			piece->flags |= flag_for(c);
		} else {
			return;
		}
		scanner->next++;
	}
}

static uint8_t scan_size(struct scanner *scanner)
{
	static const struct {
		const char *prefix, *letters;
		uint8_t size;
	} sizes[] = {
		{ "hh", "cdiuoxX", 1 },
		{ "h", "cdiuoxX", 2 },
		{ "ll", "diuoxX", 8 },
		{ "l", "diuoxXeEfFgG", 8 },
		{ "z", "diuoxX", 8 },
		{ "j", "diuoxX", 8 },
		{ "t", "diuoxX", 8 },
		{ "L", "eEfFgG", 8 },
		{ "h", "eEfFgG", sizeof(float) },
		{ "l", "cs", FORMAT_WIDE },
		{ "w", "cs", FORMAT_WIDE },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++) {
		size_t length = strlen(sizes[i].prefix);
		const char *rest = scanner->next + length;
		if (strncmp(scanner->next, sizes[i].prefix, length) == 0 && *rest &&
		    strchr(sizes[i].letters, *rest)) {
			scanner->next = rest;
			return sizes[i].size;
		}
	}
	return 0;
}

/* Reads what follows a '%'. */
static void scan_conversion(struct scanner *scanner, struct format_piece *piece)
{
	scanner->number++;
	scan_modifiers(scanner, piece);
	piece->size = scan_size(scanner);
	char letter = *scanner->next++;
	if (!letter)
		fail_conversion(scanner, "name expected before end of format string");
	if (letter == '%')
		fail_conversion(scanner, "cannot be combined with other format flags: %%");
	if (conversion_class(letter) == CONVERSION_UNKNOWN)
		fail(scanner->compiler, scanner->position, "D_SYNTAX",
		     "format conversion #%u is undefined: %%%c", scanner->number,
		     isgraph((uint8_t)letter) ? letter : '?');
	piece->conversion = letter;
}

const struct format *format_compile(struct compiler *compiler, const char *text,
                                    struct position position)
{
	struct scanner scanner = { compiler, position, text, 0 };
	char *literal = arena_alloc(&compiler->arena, strlen(text) + 1);
	VEC(struct format_piece) pieces = { 0 };
	while (*scanner.next) {
		struct format_piece piece = { .text = literal, .precision = FORMAT_NO_PRECISION };
		while (*scanner.next && !piece.conversion) {
			char c = *scanner.next++;
			if (c == '%' && *scanner.next != '%') {
				scan_conversion(&scanner, &piece);
			} else {
				literal[piece.text_length++] = c;
				scanner.next += c == '%';
			}
		}
		literal += piece.text_length;
		list_push(compiler, &pieces, piece);
	}
	struct format *format = arena_new(&compiler->arena, struct format);
	format->pieces = pieces.items;
	format->piece_count = pieces.count;
	return format;
}
