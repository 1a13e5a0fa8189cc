/* The rules of the operators that name a place: `*`, `[]`, `.`, `->`, and their opposite, `&`. */
#include <inttypes.h>

#include "base/suggest.h"
#include "lang/check.h"

static const struct node *array_element(struct compiler *compiler, const struct node *array,
                                        const struct node *index, struct position position)
{
	const struct type *type = array->type;
	if (index->kind == NODE_INTEGER && index->value >= type->length)
		fail(compiler, index->position, "D_ARR_BOUNDS",
		     "index outside array bounds: %" PRId64 ", in an array of %" PRIu32
		     " element%s",
		     (int64_t)index->value, type->length, plural(type->length));
	return node_of(compiler, NODE_ELEMENT, type->element, position, array, index);
}

static const struct node *element_of(struct compiler *compiler, const struct node *base,
                                     const struct node *index, struct position position)
{
	index = node_convert(compiler, index, &type_int64);
	if (type_is_string(base->type))
		return node_of(compiler, NODE_CHARACTER, &type_char, position, base, index);
	if (type_is_array(base->type) && !node_is_open_array(base))
		return array_element(compiler, base, index, position);
	base = node_decay(compiler, base);
	if (!type_is_pointer(base->type))
		fail(compiler, position, "D_DEREF_NONPTR", "cannot dereference non-pointer type");
	const struct type *type = base->type->pointee;
	if (type->kind == TYPE_VOID)
		fail(compiler, position, "D_DEREF_VOID", "cannot dereference pointer to void");
	if (type->kind == TYPE_FUNCTION)
		fail(compiler, position, "D_DEREF_FUNC", "cannot dereference pointer to function");
	if (type_is_incomplete(type))
		fail(compiler, position, "D_DECL_INCOMPLETE",
		     "cannot dereference a pointer to %s, which has no definition", type->name);
	if (!node_is_null(index))
		base = node_binary(compiler, OPERATOR_ADD, base->type, base,
		                   pointer_offset(compiler, base->type, index), position);
	return node_of(compiler, NODE_DEREFERENCE, type, position, base);
}

const struct node *check_dereference(struct compiler *compiler, const struct syntax *syntax)
{
	return element_of(compiler, check_expression(compiler, syntax->operands.items[0]),
	                  node_integer(compiler, &type_int64, 0, syntax->position),
	                  syntax->position);
}

const struct node *check_index(struct compiler *compiler, const struct syntax *syntax)
{
	if (names_aggregation(compiler, syntax))
		return check_aggregation(compiler, syntax);
	if (names_element(compiler, syntax))
		return check_name(compiler, syntax, NULL);
	const struct node **operands = check_operands(compiler, syntax, 0);
	if (syntax->operands.count > 2)
		fail(compiler, syntax->position, "D_ARR_BADREF",
		     "cannot access a value of type \"%s\" as an associative array",
		     operands[0]->type->name);
	if (!type_is_integer(operands[1]->type))
		fail(compiler, operands[1]->position, "D_OP_INCOMPAT",
		     "operands have incompatible types: \"%s\" [ \"%s\" ]", operands[0]->type->name,
		     operands[1]->type->name);
	return element_of(compiler, operands[0], operands[1], syntax->position);
}

/* The struct or union to the left of `.` or `->`. */
static const struct node *check_record(struct compiler *compiler, const struct syntax *syntax)
{
	const struct node *left = check_expression(compiler, syntax->operands.items[0]);
	if (syntax->op == TOKEN_DOT) {
		if (!type_is_record(left->type))
			fail(compiler, syntax->position, "D_OP_SOU",
			     "operator . cannot be applied to type \"%s\"; it needs a struct or "
			     "union",
			     left->type->name);
		return left;
	}
	left = node_decay(compiler, left);
	if (!type_is_pointer(left->type))
		fail(compiler, syntax->position, "D_OP_PTR",
		     "operator -> must be applied to a pointer, not to \"%s\"", left->type->name);
	if (!type_is_record(left->type->pointee))
		fail(compiler, syntax->position, "D_OP_SOU",
		     "operator -> cannot be applied to type \"%s\"; it needs a pointer to a struct "
		     "or union",
		     left->type->name);
	return node_of(compiler, NODE_DEREFERENCE, left->type->pointee, syntax->position, left);
}

static void offer_members(struct suggestion *suggestion, const struct type *type)
{
	for (size_t i = 0; i < type->record->member_count; i++) {
		const struct member *member = &type->record->members[i];
		if (member->name)
			suggestion_offer(suggestion, member->name);
		else
			offer_members(suggestion, member->type);
	}
}

struct member resolve_member(struct compiler *compiler, const struct type *type,
                             const struct syntax *syntax)
{
	struct member member;
	if (type_find_member(type, syntax->text, &member))
		return member;
	struct suggestion suggestion = { .typed = syntax->text };
	offer_members(&suggestion, type);
	fail(compiler, syntax->position, "D_TYPE_MEMBER", "%s is not a member of %s%s",
	     syntax->text, type->name, suggestion_hint(&suggestion));
}

const struct node *check_member(struct compiler *compiler, const struct syntax *syntax)
{
	const struct node *record = check_record(compiler, syntax);
	if (type_is_incomplete(record->type))
		fail(compiler, syntax->position, "D_OP_INCOMPLETE",
		     "operator %s cannot be applied to %s, which has no definition",
		     token_spelling(syntax->op), record->type->name);
	struct member member = resolve_member(compiler, record->type, syntax);
	return node_member(compiler, record, &member, syntax->position);
}

static _Noreturn void fail_dynamic(struct compiler *compiler, const struct syntax *syntax)
{
	fail(compiler, syntax->position, "D_ADDROF_VAR", "cannot take address of dynamic variable");
}

const struct node *check_address(struct compiler *compiler, const struct syntax *syntax)
{
	const struct node *place = check_expression(compiler, syntax->operands.items[0]);
	const struct node *holder = node_holder(place);
	if (node_is_bit_field(place))
		fail(compiler, syntax->position, "D_ADDROF_BITFIELD",
		     "cannot take address of bit-field");
	switch (place->kind) {
	case NODE_CHARACTER:
		return node_binary(compiler, OPERATOR_ADD, &type_char_pointer, place->operands[0],
		                   place->operands[1], syntax->position);
	case NODE_MEMBER:
	case NODE_ELEMENT:
	case NODE_DEREFERENCE:
		/* An element of an associative array moves, and goes away when it is zero. */
		if (holder->kind == NODE_VARIABLE && holder->variable->keys.count)
			fail_dynamic(compiler, syntax);
		return node_address(compiler, place);
	case NODE_VARIABLE:
	case NODE_BUILTIN:
	case NODE_AGGREGATION:
		fail_dynamic(compiler, syntax);
	default:
		fail(compiler, syntax->position, "D_ADDROF_LVAL",
		     "unacceptable operand for unary & operator");
	}
}
