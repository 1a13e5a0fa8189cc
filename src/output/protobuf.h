/* Appends the fields of a Protocol Buffers message. */
#pragma once

#include "base/buffer.h"

/* Without a field's number: an element of a packed list. */
void protobuf_varint(struct buffer *message, uint64_t value);
/* 0 is every field's default, and is left out. */
void protobuf_number(struct buffer *message, unsigned field, uint64_t value);
void protobuf_bytes(struct buffer *message, unsigned field, const void *bytes, size_t size);
/* Makes `part`, a message or a packed list, a field of `message`, and empties it. */
void protobuf_nest(struct buffer *message, unsigned field, struct buffer *part);
