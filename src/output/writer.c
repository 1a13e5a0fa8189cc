#include "output/writer.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

void writer_flush(struct writer *writer)
{
	for (size_t done = 0; done < writer->used && !*writer->error;) {
		ssize_t written = write(writer->fd, writer->bytes + done, writer->used - done);
		if (written >= 0)
			done += written;
		else if (errno == EAGAIN) /* a target may have made a shared pipe non-blocking */
			poll(&(struct pollfd){ .fd = writer->fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			*writer->error = errno;
	}
	writer->used = 0;
}

/* Makes room for some of `size` bytes, and says for how many. */
static size_t next_part(struct writer *writer, size_t size)
{
	if (writer->used == WRITER_CAPACITY)
		writer_flush(writer);
	return MIN(size, WRITER_CAPACITY - writer->used);
}

void write_in_parts(struct writer *writer, const char *bytes, size_t size)
{
	for (size_t part; size; size -= part, bytes += part) {
		part = next_part(writer, size);
		memcpy(writer->bytes + writer->used, bytes, part);
		writer->used += part;
	}
}

void write_repeated(struct writer *writer, char byte, size_t count)
{
	for (size_t part; count; count -= part) {
		part = next_part(writer, count);
		memset(writer->bytes + writer->used, byte, part);
		writer->used += part;
	}
}

void write_aligned(struct writer *writer, const char *text, size_t length, int width)
{
	if (width > 0)
		write_padding(writer, length, width);
	write_bytes(writer, text, length);
	if (width < 0)
		write_padding(writer, length, -width);
}

char *digits_of(uint64_t value, unsigned base, bool upper_case, char *end)
{
	if (base == 10) {
		char text[DECIMAL_ROOM];
		size_t length = put_decimal(text, value, false) - text;
		return memcpy(end - length, text, length);
	}
	const char *alphabet = upper_case ? "0123456789ABCDEF" : "0123456789abcdef";
	do
		*--end = alphabet[value & (base - 1)];
	while (value >>= __builtin_ctz(base));
	return end;
}

void write_integer(struct writer *writer, int64_t value, bool is_signed, int width)
{
	if (!width && DECIMAL_ROOM <= WRITER_CAPACITY - writer->used) {
		writer->used =
			put_decimal(writer->bytes + writer->used, value, is_signed) - writer->bytes;
		return;
	}
	char text[DECIMAL_ROOM];
	write_aligned(writer, text, put_decimal(text, value, is_signed) - text, width);
}
