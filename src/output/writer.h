/* Buffered output to a descriptor, with the padding and numbers that formats are made of. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "consume/put.h"

#define WRITER_CAPACITY (256 * 1024)
/* Of a 64-bit number in octal, or in decimal with its sign. */
#define DIGITS_MAX 22

struct writer {
	int fd;
	int *error; /* gets the errno of the first failure, after which all is discarded */
	size_t used;
	char bytes[WRITER_CAPACITY];
};

void writer_flush(struct writer *writer);
void write_in_parts(struct writer *writer, const char *bytes, size_t size);
void write_repeated(struct writer *writer, char byte, size_t count);

static inline void write_bytes(struct writer *writer, const char *bytes, size_t size)
{
	if (size > WRITER_CAPACITY - writer->used) {
		write_in_parts(writer, bytes, size);
		return;
	}
	put_bytes(writer->bytes + writer->used, bytes, size);
	writer->used += size;
}

static inline void write_text(struct writer *writer, const char *text)
{
	write_bytes(writer, text, strlen(text));
}

/* The blanks that fill `length` up to `width`. */
static inline void write_padding(struct writer *writer, size_t length, size_t width)
{
	if (length < width)
		write_repeated(writer, ' ', width - length);
}

/* As printf's widths do, a negative one aligns to the left. */
void write_aligned(struct writer *writer, const char *text, size_t length, int width);
void write_integer(struct writer *writer, int64_t value, bool is_signed, int width);
/* Writes the digits so that they end at `end`, and returns their start. */
char *digits_of(uint64_t value, unsigned base, bool upper_case, char *end);
