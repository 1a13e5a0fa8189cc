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

static size_t decimal_length(uint64_t value)
{
	size_t length = 1;
	for (; value >= 10000; value /= 10000)
		length += 4;
	return length + (value >= 10) + (value >= 100) + (value >= 1000);
}

/* Two at a time, which halves the chain of divisions. */
static char *decimal_digits(uint64_t value, char *end)
{
	for (; value >= 100; value /= 100) {
		unsigned pair = value % 100;
		*--end = '0' + pair % 10;
		*--end = '0' + pair / 10;
	}
	*--end = '0' + value % 10;
	if (value >= 10)
		*--end = '0' + value / 10;
	return end;
}

char *digits_of(uint64_t value, unsigned base, bool upper_case, char *end)
{
	if (base == 10)
		return decimal_digits(value, end);
	const char *alphabet = upper_case ? "0123456789ABCDEF" : "0123456789abcdef";
	do
		*--end = alphabet[value & (base - 1)];
	while (value >>= __builtin_ctz(base));
	return end;
}

/* Straight into the buffer: copying bytes that were just stored one by one stalls the CPU. */
void write_integer(struct writer *writer, int64_t value, bool is_signed, int width)
{
	bool negative = is_signed && value < 0;
	uint64_t magnitude = negative ? -(uint64_t)value : (uint64_t)value;
	size_t length = negative + decimal_length(magnitude);
	if (width > 0)
		write_padding(writer, length, width);
	if (length > WRITER_CAPACITY - writer->used)
		writer_flush(writer);
	writer->bytes[writer->used] = '-'; /* unless a digit takes its place */
	writer->used += length;
	decimal_digits(magnitude, writer->bytes + writer->used);
	if (width < 0)
		write_padding(writer, length, -width);
}
