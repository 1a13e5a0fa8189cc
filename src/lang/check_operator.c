/* The type rules of the arithmetic, logical, conditional and assignment operators. */
#include "lang/check.h"

enum operand_rule {
	RULE_ADDITIVE,
	RULE_ARITHMETIC,
	RULE_INTEGRAL,
	RULE_COMPARISON,
	RULE_LOGICAL,
};

static const struct binary_rule {
	enum operator_id op;
	enum operand_rule operands;
} binary_rules[TOKEN_KIND_COUNT] = {
	[TOKEN_PLUS] = { OPERATOR_ADD, RULE_ADDITIVE },
	[TOKEN_MINUS] = { OPERATOR_SUBTRACT, RULE_ADDITIVE },
	[TOKEN_STAR] = { OPERATOR_MULTIPLY, RULE_ARITHMETIC },
	[TOKEN_SLASH] = { OPERATOR_DIVIDE, RULE_ARITHMETIC },
	[TOKEN_PERCENT] = { OPERATOR_REMAINDER, RULE_INTEGRAL },
	[TOKEN_AMPERSAND] = { OPERATOR_AND, RULE_INTEGRAL },
	[TOKEN_BAR] = { OPERATOR_OR, RULE_INTEGRAL },
	[TOKEN_CARET] = { OPERATOR_XOR, RULE_INTEGRAL },
	[TOKEN_SHIFT_LEFT] = { OPERATOR_SHIFT_LEFT, RULE_INTEGRAL },
	[TOKEN_SHIFT_RIGHT] = { OPERATOR_SHIFT_RIGHT, RULE_INTEGRAL },
	[TOKEN_EQUAL] = { OPERATOR_EQUAL, RULE_COMPARISON },
	[TOKEN_NOT_EQUAL] = { OPERATOR_NOT_EQUAL, RULE_COMPARISON },
	[TOKEN_LESS] = { OPERATOR_LESS, RULE_COMPARISON },
	[TOKEN_LESS_EQUAL] = { OPERATOR_LESS_EQUAL, RULE_COMPARISON },
	[TOKEN_GREATER] = { OPERATOR_GREATER, RULE_COMPARISON },
	[TOKEN_GREATER_EQUAL] = { OPERATOR_GREATER_EQUAL, RULE_COMPARISON },
	[TOKEN_LOGICAL_AND] = { OPERATOR_LOGICAL_AND, RULE_LOGICAL },
	[TOKEN_LOGICAL_OR] = { OPERATOR_LOGICAL_OR, RULE_LOGICAL },
	[TOKEN_LOGICAL_XOR] = { OPERATOR_NOT_EQUAL, RULE_LOGICAL },
};

static _Noreturn void fail_incompatible(struct compiler *compiler, const struct syntax *syntax,
                                        const struct type *left, const struct type *right)
{
	fail(compiler, syntax->position, "D_OP_INCOMPAT",
	     "operands have incompatible types: \"%s\" %s \"%s\"", left->name,
	     token_spelling(syntax->kind == SYNTAX_CONDITIONAL ? TOKEN_COLON : syntax->op),
	     right->name);
}

static _Noreturn void fail_operands(struct compiler *compiler, const struct syntax *syntax,
                                    const char *tag, const char *wanted)
{
	fail(compiler, syntax->position, tag, "operator %s requires %s of %s type",
	     token_spelling(syntax->op), syntax->operands.count == 1 ? "an operand" : "operands",
	     wanted);
}

static bool is_text(const struct type *type)
{
	return type_is_string(type) || type_is_char_pointer(type) || type_is_char_array(type);
}

static bool is_void_pointer(const struct type *type)
{
	return type_equal(type, &type_void_pointer);
}

bool is_assignable(const struct type *type, const struct node *value)
{
	const struct type *from = value->type;
	if (type_is_integer(type))
		return type_is_integer(from);
	if (!type_is_value(type))
		return type_is_recordable(type) && type_equal(type, from);
	if (node_is_null(value) || (is_text(type) && is_text(from)))
		return true;
	const struct type *pointee = type_is_array(from) ? from->element : from->pointee;
	return type_is_pointer(type) && pointee &&
	       (type_equal(type->pointee, pointee) || is_void_pointer(type) ||
	        is_void_pointer(from));
}

/* Beside text, a char array is a string; any other array is a pointer. */
static void decay_pair(struct compiler *compiler, const struct node **left,
                       const struct node **right)
{
	bool are_text = is_text((*left)->type) && is_text((*right)->type);
	const struct node **sides[] = { left, right };
	for (size_t i = 0; i < 2; i++)
		*sides[i] = are_text && type_is_array((*sides[i])->type)
		                    ? node_array_text(compiler, *sides[i])
		                    : node_decay(compiler, *sides[i]);
}

/* The type in which two values are compared or merged, or NULL if there is none. */
static const struct type *meeting_type(const struct node *left, const struct node *right)
{
	const struct type *a = left->type;
	const struct type *b = right->type;
	if (type_is_integer(a) && type_is_integer(b))
		return type_common(a, b);
	bool prefers_right = type_is_string(b) || node_is_null(left) ||
	                     (is_void_pointer(b) && !node_is_null(right));
	if (prefers_right && is_assignable(b, left))
		return b;
	return is_assignable(a, right) ? a : NULL;
}

static const struct node *is_zero(struct compiler *compiler, const struct node *scalar,
                                  struct position position)
{
	return node_compare(compiler, OPERATOR_EQUAL, scalar->type, scalar,
	                    node_integer(compiler, scalar->type, 0, position), position);
}

const struct node *check_arithmetic_prefix(struct compiler *compiler, const struct syntax *syntax)
{
	const struct node *value =
		node_decay(compiler, check_expression(compiler, syntax->operands.items[0]));
	struct position position = syntax->position;
	if (syntax->op == TOKEN_BANG) {
		if (!type_is_scalar(value->type))
			fail_operands(compiler, syntax, "D_OP_SCALAR", "scalar");
		return is_zero(compiler, value, position);
	}
	bool complements = syntax->op == TOKEN_TILDE;
	if (!type_is_integer(value->type))
		fail_operands(compiler, syntax, complements ? "D_OP_INT" : "D_OP_ARITH",
		              complements ? "integral" : "arithmetic");
	const struct type *type = type_promote(value->type);
	if (complements)
		return node_binary(compiler, OPERATOR_XOR, type, value,
		                   node_integer(compiler, type, UINT64_MAX, position), position);
	if (syntax->op == TOKEN_MINUS)
		return node_binary(compiler, OPERATOR_SUBTRACT, type,
		                   node_integer(compiler, type, 0, position), value, position);
	return node_convert(compiler, value, type);
}

static bool can_step(const struct type *type)
{
	return type_is_pointer(type) && (type->pointee->size || type_is_string(type->pointee));
}

static const struct node *step_of(struct compiler *compiler, const struct type *pointer,
                                  struct position position)
{
	return node_integer(compiler, &type_long,
	                    type_room(pointer->pointee, compiler->program.string_size), position);
}

const struct node *pointer_offset(struct compiler *compiler, const struct type *pointer,
                                  const struct node *count)
{
	if (!can_step(pointer))
		fail(compiler, count->position, "D_OP_VFPTR",
		     "cannot step a pointer of type \"%s\": what it points to has no size",
		     pointer->name);
	const struct node *size = step_of(compiler, pointer, count->position);
	if (size->value > 1)
		count = node_binary(compiler, OPERATOR_MULTIPLY, &type_long, count, size,
		                    count->position);
	return node_convert(compiler, count, pointer);
}

static const struct node *pointer_difference(struct compiler *compiler, const struct node *left,
                                             const struct node *right, struct position position)
{
	const struct node *bytes =
		node_binary(compiler, OPERATOR_SUBTRACT, &type_long, left, right, position);
	const struct node *size = step_of(compiler, left->type, position);
	return node_binary(compiler, OPERATOR_DIVIDE, &type_long, bytes, size, position);
}

static const struct node *pointer_arithmetic(struct compiler *compiler, const struct syntax *syntax,
                                             enum operator_id op, const struct node *left,
                                             const struct node *right)
{
	const struct type *a = left->type;
	const struct type *b = right->type;
	if (can_step(a) && type_is_integer(b))
		return node_binary(compiler, op, a, left, pointer_offset(compiler, a, right),
		                   syntax->position);
	if (op == OPERATOR_ADD && type_is_integer(a) && can_step(b))
		return node_binary(compiler, op, b, pointer_offset(compiler, b, left), right,
		                   syntax->position);
	if (op == OPERATOR_SUBTRACT && can_step(a) && type_equal(a, b))
		return pointer_difference(compiler, left, right, syntax->position);
	fail_incompatible(compiler, syntax, a, b);
}

/* `s + n` is the string without its first n characters. */
static const struct node *string_tail(struct compiler *compiler, const struct node *left,
                                      const struct node *right, struct position position)
{
	return node_cast(
		compiler,
		node_binary(compiler, OPERATOR_ADD, &type_char_pointer, left, right, position),
		&type_string);
}

/* The type in which an operator works on two integers. It is an error if they are not that. */
static const struct type *integer_operation_type(struct compiler *compiler,
                                                 const struct syntax *syntax,
                                                 struct binary_rule rule, const struct type *left,
                                                 const struct type *right)
{
	if (type_is_integer(left) && type_is_integer(right))
		return operator_is_shift(rule.op) ? type_promote(left) : type_common(left, right);
	if (rule.operands == RULE_ARITHMETIC)
		fail_operands(compiler, syntax, "D_OP_ARITH", "arithmetic");
	if (rule.operands == RULE_INTEGRAL)
		fail_operands(compiler, syntax, "D_OP_INT", "integral");
	fail_incompatible(compiler, syntax, left, right);
}

static const struct node *check_logical(struct compiler *compiler, const struct syntax *syntax,
                                        enum operator_id op, const struct node *left,
                                        const struct node *right)
{
	struct position position = syntax->position;
	if (!type_is_scalar(left->type) || !type_is_scalar(right->type))
		fail_operands(compiler, syntax, "D_OP_SCALAR", "scalar");
	if (syntax->op != TOKEN_LOGICAL_XOR)
		return node_logical(compiler, op, left, right, position);
	return node_compare(compiler, op, &type_int, is_zero(compiler, left, position),
	                    is_zero(compiler, right, position), position);
}

const struct node *check_binary(struct compiler *compiler, const struct syntax *syntax)
{
	const struct node *left = check_expression(compiler, syntax->operands.items[0]);
	const struct node *right = check_expression(compiler, syntax->operands.items[1]);
	struct binary_rule rule = binary_rules[syntax->op];
	if (rule.operands == RULE_COMPARISON) {
		decay_pair(compiler, &left, &right);
		const struct type *type = meeting_type(left, right);
		if (!type || !type_is_value(type))
			fail_incompatible(compiler, syntax, left->type, right->type);
		return node_compare(compiler, rule.op, type, left, right, syntax->position);
	}
	left = node_decay(compiler, left);
	right = node_decay(compiler, right);
	if (rule.operands == RULE_LOGICAL)
		return check_logical(compiler, syntax, rule.op, left, right);
	if (rule.op == OPERATOR_ADD &&
	    ((type_is_string(left->type) && type_is_integer(right->type)) ||
	     (type_is_integer(left->type) && type_is_string(right->type))))
		return string_tail(compiler, left, right, syntax->position);
	if (rule.operands == RULE_ADDITIVE &&
	    (type_is_pointer(left->type) || type_is_pointer(right->type)))
		return pointer_arithmetic(compiler, syntax, rule.op, left, right);
	const struct type *type =
		integer_operation_type(compiler, syntax, rule, left->type, right->type);
	/* C leaves `1 << 40` undefined. dtrace shifts in 64 bits, and scripts count on it. */
	if (rule.op == OPERATOR_SHIFT_LEFT && right->kind == NODE_INTEGER &&
	    right->value / 8 >= type->size && right->value < 64)
		type = type->is_signed ? &type_long : &type_ulong;
	return node_binary(compiler, rule.op, type, left, right, syntax->position);
}

const struct node *check_conditional(struct compiler *compiler, const struct syntax *syntax)
{
	const struct node **operands = check_operands(compiler, syntax, 0);
	const struct node *condition = node_decay(compiler, operands[0]);
	const struct node *yes = operands[1];
	const struct node *no = operands[2];
	decay_pair(compiler, &yes, &no);
	if (!type_is_scalar(condition->type))
		fail(compiler, syntax->position, "D_OP_SCALAR",
		     "operator ?: expression must be of scalar type");
	if (node_is_action(yes) || node_is_action(no))
		fail(compiler, syntax->position, "D_OP_ACT",
		     "action cannot be used in a conditional context");
	bool is_void = yes->type->kind == TYPE_VOID && no->type->kind == TYPE_VOID;
	const struct type *type = is_void ? &type_void : meeting_type(yes, no);
	if (!type)
		fail_incompatible(compiler, syntax, yes->type, no->type);
	yes = node_convert(compiler, yes, type);
	no = node_convert(compiler, no, type);
	if (condition->kind == NODE_INTEGER)
		return condition->value ? yes : no;
	return node_of(compiler, NODE_CONDITIONAL, type, syntax->position, condition, yes, no);
}

/* Checks the first operand of `syntax` as a place to write. It goes by what was written, since
 * `+x` and `(int)x` may check to a bare variable. */
static const struct node *check_place(struct compiler *compiler, const struct syntax *syntax,
                                      const struct type *new_type)
{
	const struct syntax *target = syntax->operands.items[0];
	if (is_declared_value(compiler, target))
		fail(compiler, syntax->position, "D_OP_LVAL",
		     "operator %s cannot change %s, which is a constant, an inline or a translated "
		     "member",
		     token_spelling(syntax->op),
		     (target->kind == SYNTAX_INDEX ? target->operands.items[0] : target)->text);
	bool is_variable = target->kind == SYNTAX_NAME || names_element(compiler, target);
	const struct node *place = is_variable ? check_name(compiler, target, new_type)
	                                       : check_expression(compiler, target);
	const struct node *holder = node_holder(place);
	if (holder->kind == NODE_BUILTIN)
		fail(compiler, syntax->position, "D_OP_WRITE",
		     "operator %s can only be applied to a writable variable",
		     token_spelling(syntax->op));
	bool is_element = target->kind == SYNTAX_INDEX || target->kind == SYNTAX_MEMBER ||
	                  (target->kind == SYNTAX_PREFIX && target->op == TOKEN_STAR);
	if (!(is_variable || is_element) ||
	    (holder->kind != NODE_VARIABLE && holder->kind != NODE_DEREFERENCE))
		fail(compiler, syntax->position, "D_OP_LVAL",
		     "operator %s requires modifiable lvalue as an operand",
		     token_spelling(syntax->op));
	return place;
}

static const struct node *update(struct compiler *compiler, const struct syntax *syntax,
                                 struct binary_rule rule, const struct node *place,
                                 const struct node *value)
{
	const struct type *type = place->type;
	if (rule.operands == RULE_ADDITIVE && type_is_pointer(type) && type_is_integer(value->type))
		value = pointer_offset(compiler, type, value);
	else
		type = integer_operation_type(compiler, syntax, rule, type, value->type);
	if (!operator_is_shift(rule.op))
		value = node_convert(compiler, value, type);
	reject_zero_divisor(compiler, rule.op, value, syntax->position);

	struct node *node =
		node_of(compiler, NODE_UPDATE, place->type, syntax->position, place, value);
	node->update.op = rule.op;
	node->update.type = type;
	node->update.yields_old = syntax->kind == SYNTAX_POSTFIX;
	return node;
}

const struct node *check_increment(struct compiler *compiler, const struct syntax *syntax)
{
	const struct node *place = check_place(compiler, syntax, &type_int64);
	if (!type_is_scalar(place->type))
		fail_operands(compiler, syntax, "D_OP_SCALAR", "scalar");
	return update(compiler, syntax,
	              binary_rules[syntax->op == TOKEN_INCREMENT ? TOKEN_PLUS : TOKEN_MINUS], place,
	              node_integer(compiler, &type_int, 1, syntax->position));
}

/* The only thing that can be assigned to an array is text, to one of a known number of chars. */
static const struct node *text_place(struct compiler *compiler, const struct syntax *syntax,
                                     const struct node *array, const struct node *value)
{
	if (!type_is_char_array(array->type) || !is_assignable(&type_string, value) ||
	    !array->type->size || node_is_open_array(array))
		fail(compiler, syntax->position, "D_OP_ARRFUN",
		     "operator = may not be applied to operand of type \"%s\"", array->type->name);
	return node_array_text(compiler, array);
}

const struct node *check_assignment(struct compiler *compiler, const struct syntax *syntax)
{
	if (syntax->op == TOKEN_ASSIGN && names_aggregation(compiler, syntax->operands.items[0]))
		return check_aggregate(compiler, syntax);
	const struct node *value = check_expression(compiler, syntax->operands.items[1]);
	if (syntax->op != TOKEN_ASSIGN) {
		const struct type *new_type =
			type_is_integer(value->type) ? type_promote(value->type) : NULL;
		return update(compiler, syntax, binary_rules[token_without_assign(syntax->op)],
		              check_place(compiler, syntax, new_type), value);
	}
	refuse_frames(compiler, value, "D_OP_INCOMPAT", "assigned");
	if (!type_is_storable(value->type))
		fail(compiler, syntax->position, "D_OP_INCOMPAT",
		     "an expression of type \"%s\" has no value to assign", value->type->name);
	const struct node *place =
		check_place(compiler, syntax, node_settle(compiler, value)->type);
	if (type_is_array(place->type))
		place = text_place(compiler, syntax, place, value);
	bool clears = type_is_record(place->type) && node_is_null(value);
	if (!clears && !is_assignable(place->type, value))
		fail_incompatible(compiler, syntax, place->type, value->type);
	value = node_convert(compiler, value, place->type);
	return node_of(compiler, NODE_ASSIGN, place->type, syntax->position, place, value);
}
