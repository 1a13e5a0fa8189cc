/* A growable run of bytes. A zeroed one is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct buffer {
	uint8_t *bytes;
	size_t size, capacity;
};

/* Adds `size` bytes that the caller must fill, and returns them. */
void *buffer_extend(struct buffer *buffer, size_t size) __attribute__((returns_nonnull));
void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_fill(struct buffer *buffer, uint8_t byte, size_t count);
/* Integers go in little-endian. */
void buffer_put_u8(struct buffer *buffer, uint8_t value);
void buffer_put_u32(struct buffer *buffer, uint32_t value);
void buffer_put_u64(struct buffer *buffer, uint64_t value);
void buffer_printf(struct buffer *buffer, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* The contents with a NUL behind them, which `size` does not count. */
char *buffer_text(struct buffer *buffer);
/* Appends all that `fd` yields. Returns -1 with errno set if a read fails. */
int buffer_read_all(struct buffer *buffer, int fd);
/* The same, but it stops once the buffer holds `enough` bytes, or a little more. */
int buffer_read_up_to(struct buffer *buffer, int fd, size_t enough);
void buffer_deinit(struct buffer *buffer);
