#include "output/dump.h"

#include <sys/param.h>

#define DUMP_COLUMNS 16

static void write_hex(struct writer *writer, uint64_t value, int width)
{
	char room[DIGITS_MAX], *end = room + sizeof room;
	char *start = digits_of(value, 16, false, end);
	write_aligned(writer, start, end - start, width);
}

static void write_dump_row(struct writer *writer, const unsigned char *bytes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		write_text(writer, bytes[i] < 0x10 ? " 0" : " ");
		write_hex(writer, bytes[i], 0);
	}
	write_repeated(writer, ' ', 3 * (DUMP_COLUMNS - count) + 2);
	for (size_t i = 0; i < count; i++)
		write_repeated(writer, bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.', 1);
	write_text(writer, "\n");
}

void write_dump(struct writer *writer, const struct value *value)
{
	write_text(writer, "\n             0  1  2  3  4  5  6  7  8  9  a  b  c  d  e  f"
	                   "  0123456789abcdef\n");
	for (size_t offset = 0; offset < value->length; offset += DUMP_COLUMNS) {
		write_repeated(writer, ' ', 5);
		write_hex(writer, offset, 5);
		write_text(writer, ":");
		write_dump_row(writer, (const unsigned char *)value->text + offset,
		               MIN(value->length - offset, DUMP_COLUMNS));
	}
}
