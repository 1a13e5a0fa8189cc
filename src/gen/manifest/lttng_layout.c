#include "gen/manifest/lttng_layout.h"

static void add_leaf(struct lttng_layout *layout, const struct field *parent,
                     const struct field *field)
{
	struct leaf leaf = { field, parent, .column = layout->column_count };
	leaf.repeats = extent_given(field->count) || (parent && extent_given(parent->count));
	leaf.has_column = leaf.repeats || !field_is_number(field);
	leaf.has_lengths = leaf.repeats && !field_is_number(field);
	layout->column_count += (size_t)leaf.has_column + leaf.has_lengths;
	vec_push(&layout->leaves, leaf);
}

struct lttng_layout lttng_layout_of(const struct template *template)
{
	struct lttng_layout layout = { 0 };
	for (size_t i = 0; template && i < template->fields.count; i++) {
		const struct field *field = &template->fields.items[i];
		if (field->type != FIELD_STRUCT)
			add_leaf(&layout, NULL, field);
		for (size_t j = 0; j < field->members.count; j++)
			add_leaf(&layout, field, &field->members.items[j]);
	}
	return layout;
}
