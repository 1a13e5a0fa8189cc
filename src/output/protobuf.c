#include "output/protobuf.h"

enum {
	WIRE_VARINT = 0,
	WIRE_SIZED = 2,
	WIRE_BITS = 3
};

void protobuf_varint(struct buffer *message, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_put_u8(message, value | 0x80);
	buffer_put_u8(message, value);
}

void protobuf_number(struct buffer *message, unsigned field, uint64_t value)
{
	if (!value)
		return;
	protobuf_varint(message, field << WIRE_BITS | WIRE_VARINT);
	protobuf_varint(message, value);
}

void protobuf_bytes(struct buffer *message, unsigned field, const void *bytes, size_t size)
{
	protobuf_varint(message, field << WIRE_BITS | WIRE_SIZED);
	protobuf_varint(message, size);
	buffer_append(message, bytes, size);
}

void protobuf_nest(struct buffer *message, unsigned field, struct buffer *part)
{
	protobuf_bytes(message, field, part->bytes, part->size);
	part->size = 0;
}
