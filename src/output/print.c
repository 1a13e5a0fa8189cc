#include "output/print.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "output/escape.h"

#define MARGIN 44
/* Unions of unions have far more members than bytes. */
#define VISITS_MAX (4 * PRINT_BYTES_MAX)

struct printer {
	struct writer *writer;
	const struct value *bytes;
	uint64_t limit;
	uint32_t visits;
	bool is_cut;
	/* As in dtrace, a "..." comes before the closing brackets that are due, so they wait here.
	 */
	char closers[PRINT_DEPTH_MAX];
	unsigned open;
};

static void end_line(struct printer *printer, unsigned depth)
{
	write_text(printer->writer, depth ? ",\n" : "\n");
}

static void close_to(struct printer *printer, unsigned depth)
{
	while (printer->open > depth) {
		printer->open--;
		write_repeated(printer->writer, ' ', MARGIN + printer->open);
		write_bytes(printer->writer, &printer->closers[printer->open], 1);
		end_line(printer, printer->open);
	}
}

static int64_t integer_at(const char *bytes, const struct shown_member *member)
{
	const struct shown_type *type = member->type;
	uint64_t word = 0;
	memcpy(&word, bytes, type->size);
	if (!member->bit_width)
		return integer_extend(word, type->size, type->is_signed);
	unsigned spare = 64 - member->bit_width;
	word = word >> member->bit_offset << spare;
	return type->is_signed ? (int64_t)word >> spare : (int64_t)(word >> spare);
}

static bool is_zero(const struct printer *printer, const struct shown_member *member)
{
	const char *bytes = printer->bytes->text + member->offset;
	if (member->bit_width)
		return !integer_at(bytes, member);
	size_t size = MIN(member->type->size, printer->bytes->length - member->offset);
	return !size || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static void write_quoted(struct writer *writer, const char *quote, const char *text, size_t length)
{
	write_text(writer, quote);
	write_escaped(writer, text, length, ESCAPE_LIKE_C, 0);
	write_text(writer, quote);
}

static void write_constant(struct writer *writer, const struct shown_type *type, int64_t value)
{
	for (uint32_t i = 0; i < type->count; i++) {
		if (type->constants[i].value == value) {
			write_text(writer, type->constants[i].name);
			return;
		}
	}
	write_integer(writer, value, type->is_signed, 0);
}

static long double float_at(const char *bytes, uint32_t size)
{
	union {
		float narrow;
		double wide;
		long double widest;
	} as = { .widest = 0 };
	memcpy(&as, bytes, size);
	return size == sizeof(float) ? as.narrow : size == sizeof(double) ? as.wide : as.widest;
}

static void write_address(struct writer *writer, uint64_t address)
{
	char text[DIGITS_MAX];
	write_bytes(writer, text, snprintf(text, sizeof text, "0x%" PRIx64, address));
}

static void write_scalar(struct writer *writer, const char *bytes,
                         const struct shown_member *member)
{
	const struct shown_type *type = member->type;
	char text[32];
	if (type->kind == SHOWN_STRING)
		write_quoted(writer, "\"", bytes, strnlen(bytes, type->size));
	else if (type->kind == SHOWN_CHARACTER && !member->bit_width)
		write_quoted(writer, "'", bytes, 1);
	else if (type->kind == SHOWN_POINTER)
		write_address(writer, integer_at(bytes, member));
	else if (type->kind == SHOWN_FLOAT)
		write_bytes(writer, text,
		            snprintf(text, sizeof text, "%Lg", float_at(bytes, type->size)));
	else
		write_constant(writer, type, integer_at(bytes, member));
}

static bool has_parts(const struct shown_type *type)
{
	return type->kind == SHOWN_ARRAY || type->kind == SHOWN_RECORD;
}

/* Says so, once, if the member is the first that cannot be shown. */
static bool is_cut(struct printer *printer, const struct shown_member *member, unsigned depth,
                   uint64_t limit)
{
	uint64_t end =
		(uint64_t)member->offset + (has_parts(member->type) ? 0 : member->type->size);
	bool is_beyond = member->offset >= limit && member->type->size;
	if (!printer->is_cut &&
	    (is_beyond || end > printer->bytes->length || ++printer->visits > VISITS_MAX)) {
		write_repeated(printer->writer, ' ', MARGIN + depth);
		write_text(printer->writer, "...\n");
		printer->is_cut = true;
	}
	return printer->is_cut;
}

static void write_member(struct printer *printer, const struct shown_member *member,
                         unsigned depth);

/* A character array ends at its NUL. Other zeros are shown, so that places can be counted. */
static void write_elements(struct printer *printer, const struct shown_member *array,
                           unsigned depth)
{
	struct shown_member element = { .type = array->type->element, .offset = array->offset };
	for (uint32_t i = 0; i < array->type->count; i++, element.offset += element.type->size) {
		if (is_cut(printer, &element, depth + 1, printer->bytes->length) ||
		    (element.type->kind == SHOWN_CHARACTER && is_zero(printer, &element)))
			break;
		write_member(printer, &element, depth + 1);
	}
	close_to(printer, depth);
}

static void write_members(struct printer *printer, const struct shown_member *record,
                          unsigned depth)
{
	for (uint32_t i = 0; i < record->type->count; i++) {
		struct shown_member member = record->type->members[i];
		member.offset += record->offset;
		if (is_cut(printer, &member, depth + 1, printer->limit))
			return;
		if (!is_zero(printer, &member))
			write_member(printer, &member, depth + 1);
	}
}

/* The member's offset is from the start of the whole value. */
static void write_member(struct printer *printer, const struct shown_member *member, unsigned depth)
{
	struct writer *writer = printer->writer;
	close_to(printer, depth);
	write_repeated(writer, ' ', MARGIN + depth);
	if (member->name) {
		write_text(writer, ".");
		write_text(writer, member->name);
		write_text(writer, " = ");
	}
	write_text(writer, "(");
	write_text(writer, member->type->name);
	write_text(writer, ")");
	if (!has_parts(member->type)) {
		write_scalar(writer, printer->bytes->text + member->offset, member);
		end_line(printer, depth);
		return;
	}
	bool is_array = member->type->kind == SHOWN_ARRAY;
	write_text(writer, is_array ? " [\n" : " {\n");
	printer->closers[printer->open++] = is_array ? ']' : '}';
	(is_array ? write_elements : write_members)(printer, member, depth);
}

void write_print(struct writer *writer, const struct shown_type *type, const struct value *values,
                 uint64_t limit)
{
	struct printer printer = { .writer = writer,
		                   .bytes = &values[1],
		                   .limit = MIN(limit, values[1].length) };
	struct shown_member whole = { .type = type };
	write_address(writer, values[0].integer);
	write_text(writer, " = *\n");
	if (!is_cut(&printer, &whole, 0, printer.limit))
		write_member(&printer, &whole, 0);
	close_to(&printer, 0);
}
