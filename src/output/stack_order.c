#include "output/stack_order.h"

#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

struct spelling {
	char *text;
	const struct profile_entry *entry;
};

static int compare_spellings(const void *left, const void *right)
{
	return strcmp(((const struct spelling *)left)->text,
	              ((const struct spelling *)right)->text);
}

static void number_names(struct stack_order *order, const struct profile *profile,
                         void (*spell)(const struct profile_frame *frame, struct buffer *out))
{
	VEC(struct spelling) spellings = { 0 };
	vec_for_each(entry, &profile->entries) {
		struct buffer text = { 0 };
		spell(&(*entry)->frame, &text);
		vec_push(&spellings, { buffer_text(&text), *entry });
	}
	vec_sort(&spellings, compare_spellings);
	order->name_of = xcalloc(spellings.count + 1, sizeof *order->name_of);
	vec_for_each(spelling, &spellings) {
		size_t count = order->names.count;
		if (count && strcmp(order->names.items[count - 1].text, spelling->text) == 0)
			free(spelling->text);
		else
			vec_push(&order->names, { spelling->text, &spelling->entry->frame });
		order->name_of[spelling->entry->index] = order->names.count - 1;
	}
	vec_deinit(&spellings);
}

uint32_t stack_order_shared(const struct stack_order *order, const struct profile_sample *left,
                            const struct profile_sample *right)
{
	uint32_t depth = 0;
	while (depth < left->depth && depth < right->depth &&
	       order->name_of[left->frames[depth]] == order->name_of[right->frames[depth]])
		depth++;
	return depth;
}

static int compare_samples(const void *left, const void *right, void *argument)
{
	const struct stack_order *order = argument;
	const struct profile_sample *a = *(const struct profile_sample *const *)left;
	const struct profile_sample *b = *(const struct profile_sample *const *)right;
	if (a->measure != b->measure)
		return ORDER(a->measure, b->measure);
	uint32_t shared = stack_order_shared(order, a, b);
	if (shared == a->depth || shared == b->depth)
		return ORDER(b->depth, a->depth);
	return ORDER(order->name_of[a->frames[shared]], order->name_of[b->frames[shared]]);
}

void stack_order_init(struct stack_order *order, const struct profile *profile,
                      void (*spell)(const struct profile_frame *frame, struct buffer *out))
{
	*order = (struct stack_order){ 0 };
	number_names(order, profile, spell);
	vec_for_each(sample, &profile->samples)
		if ((*sample)->value > 0)
			vec_push(&order->samples, *sample);
	if (order->samples.count)
		qsort_r(order->samples.items, order->samples.count, sizeof(void *), compare_samples,
		        order);
}

void stack_order_deinit(struct stack_order *order)
{
	vec_for_each(name, &order->names)
		free(name->text);
	vec_deinit(&order->names);
	vec_deinit(&order->samples);
	free(order->name_of);
}
