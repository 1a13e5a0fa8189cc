/* How a template's fields become LTTng's, which has no structs and no arrays but of integers. A
 * struct is split into its members, and all values of one member go into one sequence. */
#pragma once

#include "base/vec.h"
#include "gen/manifest/model.h"

/* A field that is no struct. */
struct leaf {
	const struct field *field;
	const struct field *parent; /* the struct that it is a member of, or NULL */
	bool repeats;               /* it is an array, or its parent is */
	bool has_column;            /* else it is one number, which is read from the record */
	bool has_lengths;           /* the next column says where each of its values ends */
	size_t column;
};

struct lttng_layout {
	VEC(struct leaf) leaves;
	size_t column_count;
};

/* The caller frees `leaves`. `template` may be NULL. */
struct lttng_layout lttng_layout_of(const struct template *template);

static inline bool field_is_number(const struct field *field)
{
	return field->type <= FIELD_DOUBLE;
}
