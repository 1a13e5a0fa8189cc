#include "output/printf.h"

#include <stdio.h>
#include <sys/param.h>
#include <time.h>

#include "abi/utf8.h"
#include "base/alloc.h"
#include "output/escape.h"
#include "output/histogram.h"
#include "output/stack.h"

/* For a width or precision from `*`, which a stray value could make gigabytes. */
#define WIDTH_MAX 65536

struct arguments {
	const struct value *next;
	size_t left;
};

static const struct value *take(struct arguments *arguments)
{
	static const struct value missing = { .type.size = 8, .text = "" };
	if (!arguments->left)
		return &missing;
	arguments->left--;
	return arguments->next++;
}

static int signed_width(const struct format_piece *spec)
{
	return spec->flags & FORMAT_LEFT ? -spec->width : spec->width;
}

static unsigned base_of(char conversion)
{
	switch (conversion) {
	case 'o':
		return 8;
	case 'x':
	case 'X':
	case 'p':
	case 'a':
		return 16;
	default:
		return 10;
	}
}

static const char *prefix_of(const struct format_piece *spec, bool is_signed, int64_t number)
{
	if (is_signed && number < 0)
		return "-";
	if (is_signed && (spec->flags & (FORMAT_PLUS | FORMAT_SPACE)))
		return spec->flags & FORMAT_PLUS ? "+" : " ";
	if (spec->conversion == 'a')
		return "0x";
	if ((spec->flags & FORMAT_ALTERNATE) && number && base_of(spec->conversion) == 16)
		return spec->conversion == 'X' ? "0X" : "0x";
	return "";
}

static void write_number(struct writer *writer, const struct format_piece *spec,
                         const struct value *value)
{
	bool is_signed =
		(spec->conversion == 'd' || spec->conversion == 'i') && value->type.is_signed;
	uint8_t size = spec->size ? MIN(spec->size, value->type.size) : value->type.size;
	int64_t number = integer_extend(value->integer, size, is_signed);
	uint64_t magnitude = is_signed && number < 0 ? -(uint64_t)number : (uint64_t)number;
	unsigned base = base_of(spec->conversion);

	char room[DIGITS_MAX], *end = room + sizeof room;
	char *start = number || spec->precision
	                      ? digits_of(magnitude, base, spec->conversion == 'X', end)
	                      : end;
	int digits = end - start;
	int zeros = MAX(spec->precision - digits, 0);
	if (base == 8 && (spec->flags & FORMAT_ALTERNATE) && !zeros && (number || !digits))
		zeros = 1;
	const char *prefix = prefix_of(spec, is_signed, number);
	int blanks = MAX(spec->width - (*prefix ? (int)strlen(prefix) : 0) - zeros - digits, 0);
	if ((spec->flags & (FORMAT_ZERO | FORMAT_LEFT)) == FORMAT_ZERO && spec->precision < 0) {
		zeros += blanks;
		blanks = 0;
	}

	if (blanks && !(spec->flags & FORMAT_LEFT))
		write_repeated(writer, ' ', blanks);
	if (*prefix)
		write_text(writer, prefix);
	if (zeros)
		write_repeated(writer, '0', zeros);
	write_bytes(writer, start, digits);
	if (blanks && (spec->flags & FORMAT_LEFT))
		write_repeated(writer, ' ', blanks);
}

static double float_of(const struct format_piece *spec, const struct value *value)
{
	union {
		int64_t bits;
		double wide;
		float narrow;
	} as = { value->integer };
	bool is_narrow = spec->size == sizeof(float) || value->type.size == sizeof(float);
	return is_narrow ? as.narrow : as.wide;
}

static void write_float(struct writer *writer, const struct format_piece *spec, double number)
{
	static const struct {
		enum format_flag flag;
		char letter;
	} flags[] = { { FORMAT_LEFT, '-' },
		      { FORMAT_PLUS, '+' },
		      { FORMAT_SPACE, ' ' },
		      { FORMAT_ALTERNATE, '#' },
		      { FORMAT_ZERO, '0' } };
	char format[16] = "%", *end = format + 1;
	for (size_t i = 0; i < ARRAY_LENGTH(flags); i++)
		if (spec->flags & flags[i].flag)
			*end++ = flags[i].letter;
	*stpcpy(end, "*.*") = spec->conversion;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	char *text = xasprintf(format, spec->width, spec->precision, number);
#pragma GCC diagnostic pop
	write_text(writer, text);
	free(text);
}

static void write_character(struct writer *writer, const struct format_piece *spec, uint32_t code,
                            enum escaping escaping)
{
	char bytes[UTF8_BYTES_MAX] = { (char)code };
	size_t length = spec->size == FORMAT_WIDE ? utf8_encode(code, bytes) : 1;
	write_escaped(writer, bytes, length, escaping, signed_width(spec));
}

static void write_string(struct writer *writer, const struct format_piece *spec, const char *text,
                         size_t length, enum escaping escaping)
{
	if (spec->precision > 0) /* as in dtrace, a precision of 0 is none */
		length = MIN(length, (size_t)spec->precision);
	write_escaped(writer, text, length, escaping, signed_width(spec));
}

static void write_time(struct writer *writer, const struct format_piece *spec, int64_t nanoseconds)
{
	time_t seconds = nanoseconds / 1000000000;
	struct tm local = { 0 };
	char text[64];
	localtime_r(&seconds, &local);
	size_t length = spec->conversion == 'Y'
	                        ? strftime(text, sizeof text, "%Y %b %e %T", &local)
	                        : strftime(text, sizeof text, "%a, %d %b %Y %T %Z", &local);
	write_string(writer, spec, text, length, ESCAPE_NOTHING);
}

static void write_value(struct writer *writer, const struct format_piece *spec,
                        const struct value *value, enum escaping escaping)
{
	size_t length = value->type.kind == VALUE_BYTES ? strnlen(value->text, value->length)
	                                                : value->length;
	switch (spec->conversion) {
	case 's':
		write_string(writer, spec, value->text, length, escaping);
		break;
	case 'S':
		write_string(writer, spec, value->text, length, ESCAPE_LIKE_C);
		break;
	case 'A':
		write_string(writer, spec, value->text, length, ESCAPE_CONTROLS);
		break;
	case 'k': /* as in dtrace, a width to the left is the indent, and another means nothing */
		write_stack(writer, value->stack, spec->flags & FORMAT_LEFT ? spec->width : 0);
		break;
	case 'c':
		write_character(writer, spec, value->integer, escaping);
		break;
	case 'C':
		write_character(writer, spec, value->integer, ESCAPE_LIKE_C);
		break;
	case 'e' ... 'g':
	case 'E' ... 'G':
		write_float(writer, spec, float_of(spec, value));
		break;
	case 'Y':
	case 'T':
		write_time(writer, spec, value->integer);
		break;
	default:
		write_number(writer, spec, value);
	}
}

/* The piece with the values for its stars filled in. */
static inline struct format_piece resolve(const struct format_piece *piece,
                                          struct arguments *arguments)
{
	struct format_piece spec = *piece;
	if (spec.flags & FORMAT_WIDTH_ARG) {
		int64_t width = (int32_t)take(arguments)->integer;
		if (width < 0)
			spec.flags |= FORMAT_LEFT;
		spec.width = MIN(width < 0 ? -width : width, WIDTH_MAX);
	}
	if (spec.flags & FORMAT_PRECISION_ARG) {
		int32_t precision = take(arguments)->integer;
		spec.precision = precision < 0 ? FORMAT_NO_PRECISION : MIN(precision, WIDTH_MAX);
	}
	return spec;
}

/* Writes the piece's text, and returns whether a conversion follows. */
static inline bool write_literal(struct writer *writer, const struct format_piece *piece)
{
	if (piece->text_length)
		write_bytes(writer, piece->text, piece->text_length);
	return piece->conversion;
}

/* Most conversions are a %d or %s with a width at most, and those take a short cut. */
static inline bool write_simple(struct writer *writer, const struct format_piece *piece,
                                const struct value *value)
{
	if ((piece->flags & ~(FORMAT_LEFT | FORMAT_AGGREGATE)) ||
	    piece->precision != FORMAT_NO_PRECISION || piece->size)
		return false;
	if (piece->conversion == 'd' && value->type.kind == VALUE_INTEGER)
		write_integer(writer, value->integer, value->type.is_signed, signed_width(piece));
	else if (piece->conversion == 's' && value->type.kind == VALUE_STRING)
		write_aligned(writer, value->text, value->length, signed_width(piece));
	else
		return false;
	return true;
}

void write_printf(struct writer *writer, const struct format *format, const struct value *values,
                  size_t value_count)
{
	struct arguments arguments = { values, value_count };
	for (uint32_t i = 0; i < format->piece_count; i++) {
		if (!write_literal(writer, &format->pieces[i]))
			continue;
		if (arguments.left && write_simple(writer, &format->pieces[i], arguments.next)) {
			take(&arguments);
			continue;
		}
		struct format_piece spec = resolve(&format->pieces[i], &arguments);
		write_value(writer, &spec, take(&arguments), ESCAPE_NOTHING);
	}
}

static void write_cell(struct writer *writer, const struct format_piece *spec,
                       const struct column *column, const int64_t *cell)
{
	struct value value = { .type = { VALUE_INTEGER, 8, true },
		               .integer = column_divide(column, *cell),
		               .text = "" };
	if (column->bucket_count)
		write_histogram(writer, column, cell);
	else if (!write_simple(writer, spec, &value))
		write_value(writer, spec, &value, ESCAPE_NOTHING);
}

void write_printa_row(struct writer *writer, const struct format *format, const struct table *table,
                      const struct table_row *row)
{
	struct arguments keys = { row->keys, table->key_count };
	size_t column = 0;
	for (uint32_t i = 0; i < format->piece_count; i++) {
		if (!write_literal(writer, &format->pieces[i]))
			continue;
		struct format_piece spec = resolve(&format->pieces[i], &keys);
		if (!(spec.flags & FORMAT_AGGREGATE)) {
			const struct value *key = take(&keys);
			if (key->type.kind != VALUE_INTEGER || !write_simple(writer, &spec, key))
				write_value(writer, &spec, key, ESCAPE_CONTROLS);
			continue;
		}
		write_cell(writer, &spec, &table->columns[column], row->cells[column]);
		/* The last aggregation serves all further conversions. */
		column += column + 1 < table->column_count;
	}
}
