/* Keys as the totals have them. Equal keys are equal bytes. */
#include "consume/internal.h"

static void append_bytes(struct buffer *key, const void *bytes, size_t size)
{
	buffer_put_u64(key, size);
	buffer_append(key, bytes, size);
	buffer_fill(key, 0, 8 - size % 8);
}

void key_append(struct buffer *key, const struct value_type *shown, const struct value *value)
{
	if (shown->kind == VALUE_INTEGER)
		buffer_put_u64(key, integer_extend(value->integer, shown->size, shown->is_signed));
	else if (value->stack)
		append_bytes(key, value->stack, stack_size(value->stack->count));
	else
		append_bytes(key, value->text, value->length);
}

/* The consumer has spelt these keys itself, so they are sound. */
void key_take(struct consumer *consumer, struct cursor *key, struct value_type type,
              struct value *value)
{
	decode_value(consumer, key, type, value);
	if (value_has_frames(type.kind))
		value_set_stack(value, (const void *)value->text);
}

void key_name(struct consumer *consumer, const struct aggregation_desc *desc, struct cursor key)
{
	consumer->key.size = 0;
	for (uint32_t i = 0; i < desc->key_count; i++) {
		struct value value;
		decode_value(consumer, &key, desc->keys[i], &value);
		if (value_has_frames(value.type.kind))
			frames_name(consumer, &value, true);
		key_append(&consumer->key, &desc->keys[i], &value);
	}
	frames_release(consumer);
}
