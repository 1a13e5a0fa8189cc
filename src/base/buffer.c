#include "base/buffer.h"

#include <endian.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

static void *reserve(struct buffer *buffer, size_t size)
{
	if (!buffer->bytes || buffer->capacity - buffer->size < size) {
		buffer->capacity = 2 * buffer->capacity + size + 64;
		buffer->bytes = xrealloc(buffer->bytes, buffer->capacity, 1);
	}
	return buffer->bytes + buffer->size;
}

void *buffer_extend(struct buffer *buffer, size_t size)
{
	void *added = reserve(buffer, size);
	buffer->size += size;
	return added;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
	if (size)
		memcpy(buffer_extend(buffer, size), bytes, size);
}

void buffer_fill(struct buffer *buffer, uint8_t byte, size_t count)
{
	memset(buffer_extend(buffer, count), byte, count);
}

void buffer_put_u8(struct buffer *buffer, uint8_t value)
{
	buffer_append(buffer, &value, sizeof value);
}

void buffer_put_u32(struct buffer *buffer, uint32_t value)
{
	value = htole32(value);
	buffer_append(buffer, &value, sizeof value);
}

void buffer_put_u64(struct buffer *buffer, uint64_t value)
{
	value = htole64(value);
	buffer_append(buffer, &value, sizeof value);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	int length = vsnprintf(NULL, 0, format, args);
	va_end(args);
	if (length <= 0)
		return;
	va_start(args, format);
	vsnprintf(reserve(buffer, (size_t)length + 1), (size_t)length + 1, format, args);
	va_end(args);
	buffer->size += (size_t)length;
}

char *buffer_text(struct buffer *buffer)
{
	*(char *)reserve(buffer, 1) = '\0';
	return (char *)buffer->bytes;
}

int buffer_read_all(struct buffer *buffer, int fd)
{
	return buffer_read_up_to(buffer, fd, SIZE_MAX);
}

int buffer_read_up_to(struct buffer *buffer, int fd, size_t enough)
{
	enum {
		CHUNK = 16 * 1024
	};
	while (buffer->size < enough) {
		ssize_t got = read(fd, reserve(buffer, CHUNK), CHUNK);
		if (got == 0)
			return 0;
		if (got > 0)
			buffer->size += (size_t)got;
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

void buffer_deinit(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}
