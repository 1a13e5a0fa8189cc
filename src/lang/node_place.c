/* Makes the nodes for the parts of structs and arrays, and for their addresses. */
#include "lang/check.h"

const struct node *node_holder(const struct node *node)
{
	while (node->kind == NODE_MEMBER || node->kind == NODE_ELEMENT ||
	       node->kind == NODE_CHARACTER)
		node = node->operands[0];
	return node;
}

bool node_is_bit_field(const struct node *node)
{
	return node->kind == NODE_MEMBER && node->member.bit_width;
}

/* C code ends a struct with an array of 0 or 1 elements where it means any number. */
bool node_is_open_array(const struct node *array)
{
	return array->type->length <= 1 && node_holder(array)->kind == NODE_DEREFERENCE;
}

const struct node *node_record(struct compiler *compiler, const struct type *type,
                               const struct member *members, const struct node *const *values,
                               size_t count, struct position position)
{
	struct node *node = node_create(compiler, NODE_RECORD, type, position, values, count);
	if (count)
		node->members = arena_memdup(&compiler->arena, members, count * sizeof *members);
	return node;
}

const struct node *node_member(struct compiler *compiler, const struct node *record,
                               const struct member *member, struct position position)
{
	/* As in C, a bit-field that an int can hold is promoted to one. */
	bool is_narrow = member->bit_width && member->bit_width < 8 * type_int.size;
	struct node *node = node_of(compiler, NODE_MEMBER, is_narrow ? &type_int : member->type,
	                            position, record);
	node->member = *member;
	return node;
}

const struct node *node_address(struct compiler *compiler, const struct node *value)
{
	if (value->kind == NODE_DEREFERENCE)
		return value->operands[0];
	return node_of(compiler, NODE_ADDRESS, type_pointer_to(&compiler->arena, value->type),
	               value->position, value);
}

const struct node *node_decay(struct compiler *compiler, const struct node *value)
{
	if (!type_is_array(value->type))
		return value;
	return node_cast(compiler, node_address(compiler, value),
	                 type_pointer_to(&compiler->arena, value->type->element));
}

const struct node *node_array_text(struct compiler *compiler, const struct node *array)
{
	bool is_place = array->kind == NODE_VARIABLE || array->kind == NODE_DEREFERENCE ||
	                array->kind == NODE_MEMBER || array->kind == NODE_ELEMENT;
	if (!is_place || !array->type->size || node_is_open_array(array))
		return node_cast(compiler, node_decay(compiler, array), &type_string);
	struct node *text = arena_memdup(&compiler->arena, array, sizeof *array);
	text->type = type_string_of(&compiler->arena, array->type->size);
	return text;
}

const struct node *node_settle(struct compiler *compiler, const struct node *value)
{
	if (type_is_text_array(value->type))
		return node_array_text(compiler, value);
	return node_decay(compiler, value);
}
