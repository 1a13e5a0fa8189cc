/* Folded stacks: a line for each, with ';' between its frames and its value at the end. */
#include "output/format.h"
#include "output/stack_order.h"

/* The format has no escape for its separator. */
static void spell(const struct profile_frame *frame, struct buffer *out)
{
	profile_frame_label(frame, out);
	for (size_t i = 0; i < out->size; i++)
		if (out->bytes[i] == ';')
			out->bytes[i] = ':';
}

static bool is_same_line(const struct stack_order *order, const struct profile_sample *left,
                         const struct profile_sample *right)
{
	return left->measure == right->measure && left->depth == right->depth &&
	       stack_order_shared(order, left, right) == left->depth;
}

static void write_line(struct writer *writer, const struct profile *profile,
                       const struct stack_order *order, const struct profile_sample *sample,
                       uint64_t value)
{
	bool has_root = profile->measures.count > 1;
	if (has_root)
		write_text(writer, profile->measures.items[sample->measure].name);
	for (uint32_t i = 0; i < sample->depth; i++) {
		if (i || has_root)
			write_text(writer, ";");
		write_text(writer, order->names.items[order->name_of[sample->frames[i]]].text);
	}
	write_text(writer, " ");
	write_integer(writer, (int64_t)value, false, 0);
	write_text(writer, "\n");
}

void write_folded(struct writer *writer, const struct profile *profile)
{
	struct stack_order order;
	stack_order_init(&order, profile, spell);
	uint64_t value = 0;
	for (size_t i = 0; i < order.samples.count; i++) {
		const struct profile_sample *sample = order.samples.items[i];
		value += sample->value;
		if (i + 1 < order.samples.count &&
		    is_same_line(&order, sample, order.samples.items[i + 1]))
			continue;
		write_line(writer, profile, &order, sample, value);
		value = 0;
	}
	stack_order_deinit(&order);
}
