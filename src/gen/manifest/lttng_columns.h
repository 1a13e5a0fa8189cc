/* An LTTng field is a number, a string or a sequence of integers. A column gathers all that one
 * field of the manifest holds in one event, to make the latter two. This is not part of dscope:
 * generated files carry its text. It includes no header whose macros could hit a field's name. */
#include <stddef.h>
#include <stdint.h>

struct dscope_column {
	char *bytes; /* with a NUL behind them; NULL once memory has run out */
	size_t size, capacity;
	char small[256];
};

#define DSCOPE_COLUMN_FUNCTION static inline __attribute__((unused))
/* In place of a length, for a string that has a terminator. */
#define DSCOPE_TERMINATED SIZE_MAX

DSCOPE_COLUMN_FUNCTION void dscope_open(struct dscope_column *columns, size_t count)
{
	for (struct dscope_column *column = columns; column < columns + count; column++) {
		column->bytes = column->small;
		column->size = 0;
		column->capacity = sizeof column->small;
		column->small[0] = '\0';
	}
}

DSCOPE_COLUMN_FUNCTION int dscope_complete(const struct dscope_column *columns, size_t count)
{
	while (count && columns[count - 1].bytes)
		count--;
	return !count;
}

DSCOPE_COLUMN_FUNCTION void dscope_close(struct dscope_column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (columns[i].bytes != columns[i].small)
			__builtin_free(columns[i].bytes);
}

/* A null pointer has no items, whatever its count says. */
DSCOPE_COLUMN_FUNCTION size_t dscope_extent(const void *items, int64_t count)
{
	return items && count > 0 ? (size_t)count : 0;
}

DSCOPE_COLUMN_FUNCTION void dscope_add(struct dscope_column *column, const void *items,
                                       size_t count, size_t item_size)
{
	if (!column->bytes || !count)
		return;
	int fits_lttng = count <= (INT32_MAX - column->size) / item_size;
	size_t size = column->size + count * item_size;
	if (!fits_lttng || size >= column->capacity) {
		char *larger = fits_lttng ? (char *)__builtin_malloc(2 * size) : NULL;
		if (larger)
			__builtin_memcpy(larger, column->bytes, column->size);
		dscope_close(column, 1);
		column->bytes = larger;
		column->capacity = 2 * size;
		if (!larger)
			return;
	}
	__builtin_memcpy(column->bytes + column->size, items, count * item_size);
	column->bytes[size] = '\0';
	column->size = size;
}

/* The next three return how many bytes they added, which dscope_add_length() can note. */

DSCOPE_COLUMN_FUNCTION size_t dscope_add_bytes(struct dscope_column *column, const void *bytes,
                                               size_t length)
{
	if (length == DSCOPE_TERMINATED)
		length = bytes ? __builtin_strlen((const char *)bytes) : 0;
	dscope_add(column, bytes, length, 1);
	return length;
}

/* As UTF-8. Half a surrogate pair is encoded as if it were a character, and so is kept. */
DSCOPE_COLUMN_FUNCTION size_t dscope_add_utf16(struct dscope_column *column,
                                               const dscope_char16_t *units, size_t length)
{
	static const unsigned char leads[] = { 0, 0, 0xc0, 0xe0, 0xf0 };
	size_t start = column->size;
	for (size_t i = 0; units && i < length && (units[i] || length != DSCOPE_TERMINATED); i++) {
		uint32_t code = units[i];
		if ((code & 0xfc00) == 0xd800 && i + 1 < length &&
		    (units[i + 1] & 0xfc00) == 0xdc00)
			code = 0x10000 + ((code & 0x3ff) << 10) + (units[++i] & 0x3ffU);
		size_t size = 1U + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
		unsigned char bytes[4];
		for (size_t at = size - 1; at; at--, code >>= 6)
			bytes[at] = (unsigned char)(0x80 | (code & 0x3f));
		bytes[0] = (unsigned char)(leads[size] | code);
		dscope_add(column, bytes, size, 1);
	}
	return column->size - start;
}

DSCOPE_COLUMN_FUNCTION size_t dscope_add_guid(struct dscope_column *column,
                                              const struct dscope_guid *guid)
{
	if (!guid)
		return 0;
	uint64_t halves[2] = {
		(uint64_t)guid->Data1 << 32 | (uint64_t)guid->Data2 << 16 | guid->Data3, 0
	};
	for (size_t i = 0; i < sizeof guid->Data4; i++)
		halves[1] = halves[1] << 8 | guid->Data4[i];
	char text[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
	for (unsigned at = 0, digit = 0; text[at]; at++) {
		if (text[at] == '-')
			continue;
		text[at] = "0123456789abcdef"[halves[digit / 16] >> (60 - digit % 16 * 4) & 15];
		digit++;
	}
	return dscope_add_bytes(column, text, sizeof text - 1);
}

DSCOPE_COLUMN_FUNCTION void dscope_add_length(struct dscope_column *column, size_t length)
{
	uint32_t narrow = (uint32_t)length;
	dscope_add(column, &narrow, 1, sizeof narrow);
}
