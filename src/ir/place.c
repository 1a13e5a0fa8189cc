/* Lowers the nodes that name a place, and those that assign to one. */
#include "ir/place.h"

/* A place, or one character of the string that lies there. */
struct target {
	struct place place;
	struct ir_value character; /* its index, or absent */
};

static struct ir_value lower_index(struct lowering *lowering, const struct node *node,
                                   uint32_t bound)
{
	struct ir_value index = lower_expression(lowering, node);
	if (index.kind != IR_CONSTANT || (uint64_t)index.number >= bound)
		lower_require(lowering, index, IR_BELOW, bound, FAULT_BAD_INDEX);
	return index;
}

static void advance(struct lowering *lowering, struct place *place, struct ir_value distance)
{
	if (place->position.kind == IR_CONSTANT && distance.kind == IR_CONSTANT)
		place->position = ir_constant(
			(int64_t)((uint64_t)place->position.number + (uint64_t)distance.number));
	else
		place->position = ir_binary(lowering->function, IR_ADD, place->position, distance);
}

static void enter_member(struct lowering *lowering, struct place *place,
                         const struct member *member)
{
	advance(lowering, place, ir_constant(member->offset));
	place->bit_offset = member->bit_offset;
	place->bit_width = member->bit_width;
}

static void enter_element(struct lowering *lowering, struct place *place, const struct node *node)
{
	const struct type *array = node->operands[0]->type;
	struct ir_value index = lower_index(lowering, node->operands[1], array->length);
	advance(lowering, place,
	        ir_binary(lowering->function, IR_MUL, index, ir_constant(array->element->size)));
}

/* Fills a zeroed place. A struct or an array that is no place lies where its value points. */
static void locate(struct lowering *lowering, const struct node *node, struct place *place)
{
	switch (node->kind) {
	case NODE_VARIABLE:
		place->variable = node->variable;
		place->position = ir_constant(0);
		for (size_t i = 0; i < node->operand_count; i++)
			place->keys[i] = lower_item(lowering, node->operands[i]);
		break;
	case NODE_MEMBER:
		locate(lowering, node->operands[0], place);
		enter_member(lowering, place, &node->member);
		break;
	case NODE_ELEMENT:
		locate(lowering, node->operands[0], place);
		enter_element(lowering, place, node);
		break;
	case NODE_DEREFERENCE:
		place->position = lower_expression(lowering, node->operands[0]);
		break;
	default:
		place->position = lower_expression(lowering, node);
	}
	place->type = place->bit_width ? node->member.type : node->type;
}

static struct ir_value lower_character_index(struct lowering *lowering, const struct node *node)
{
	return lower_index(lowering, node->operands[1], lowering->program->desc.strsize);
}

static struct target locate_target(struct lowering *lowering, const struct node *node)
{
	struct target target = { 0 };
	bool is_character = node->kind == NODE_CHARACTER;
	locate(lowering, is_character ? node->operands[0] : node, &target.place);
	if (is_character)
		target.character = lower_character_index(lowering, node);
	return target;
}

static struct ir_value read_character(struct lowering *lowering, struct ir_value string,
                                      struct ir_value index)
{
	struct ir_function *function = lowering->function;
	lower_require_text(lowering, string, index);
	struct ir_value result = ir_new_temp(function);
	uint32_t end = ir_new_label(function);
	ir_move(function, result, ir_constant(0));
	ir_branch(function, IR_NOT_BELOW, index, ir_load(function, ir_pointed(string, 0), 8, false),
	          end);
	struct ir_place place = ir_pointed(ir_binary(function, IR_ADD, string, index),
	                                   offsetof(struct string, text));
	ir_move(function, result, ir_load(function, place, 1, type_char.is_signed));
	ir_label(function, end);
	return result;
}

static struct ir_value read_target(struct lowering *lowering, const struct target *target)
{
	struct ir_value value = place_read(lowering, &target->place);
	return target->character.kind ? read_character(lowering, value, target->character) : value;
}

static struct ir_value write_target(struct lowering *lowering, const struct target *target,
                                    struct ir_value value)
{
	if (!target->character.kind)
		return place_write(lowering, &target->place, value);
	struct ir_value old = place_read(lowering, &target->place);
	place_write(lowering, &target->place,
	            lower_string_call(lowering, IR_ROUTINE_STRING_WITH,
	                              OPERANDS(old, target->character, value)));
	return value;
}

struct ir_value lower_read(struct lowering *lowering, const struct node *node)
{
	if (node->kind == NODE_CHARACTER) {
		struct ir_value string = lower_expression(lowering, node->operands[0]);
		return read_character(lowering, string, lower_character_index(lowering, node));
	}
	struct target target = locate_target(lowering, node);
	return place_read(lowering, &target.place);
}

struct ir_value lower_address(struct lowering *lowering, const struct node *node)
{
	struct target target = locate_target(lowering, node->operands[0]);
	return place_pointer(lowering, &target.place);
}

struct ir_value lower_record(struct lowering *lowering, const struct node *node)
{
	struct ir_value pointer = lower_checked_call(lowering, IR_ROUTINE_ALLOCA,
	                                             OPERANDS(ir_constant(node->type->size)));
	for (size_t i = 0; i < node->operand_count; i++) {
		const struct member *member = &node->members[i];
		const struct node *value = node->operands[i];
		/* A char array may be given a string. */
		struct type text = { .kind = TYPE_STRING, .size = member->type->size };
		struct place place = { .type = type_is_string(value->type) ? &text : member->type,
			               .position = pointer };
		enter_member(lowering, &place, member);
		place_write(lowering, &place, lower_expression(lowering, value));
	}
	return pointer;
}

struct ir_value lower_assign(struct lowering *lowering, const struct node *node)
{
	struct ir_value value = lower_expression(lowering, node->operands[1]);
	struct target target = locate_target(lowering, node->operands[0]);
	return write_target(lowering, &target, value);
}

static bool is_plain_variable(const struct node *node)
{
	return node->kind == NODE_VARIABLE && !node->operand_count;
}

static bool changes(const struct node *node, const struct variable *variable)
{
	for (size_t i = 0; i < node->operand_count; i++)
		if (changes(node->operands[i], variable))
			return true;
	return (node->kind == NODE_ASSIGN || node->kind == NODE_UPDATE) &&
	       is_plain_variable(node->operands[0]) && node->operands[0]->variable == variable;
}

struct ir_value lower_update(struct lowering *lowering, const struct node *node)
{
	enum operator_id op = node->update.op;
	const struct node *left = node->operands[0], *right = node->operands[1];
	/* C leaves `i += i++` open; dtrace reads the left side first. */
	struct ir_value old = NO_VALUE;
	if (is_plain_variable(left) && changes(right, left->variable))
		old = lower_read(lowering, left);
	struct ir_value operand = lower_expression(lowering, right);
	struct target target = locate_target(lowering, left);
	bool one_step = !old.kind && (op == OPERATOR_ADD || op == OPERATOR_SUBTRACT) &&
	                place_adds_in_one_step(&target.place);
	if (one_step)
		old = place_add(lowering, &target.place,
		                op == OPERATOR_ADD ? operand
		                                   : ir_binary(lowering->function, IR_SUB,
		                                               ir_constant(0), operand));
	else if (!old.kind)
		old = read_target(lowering, &target);
	struct ir_value updated =
		lower_arithmetic(lowering, op, node->update.type,
	                         lower_wrap(lowering, old, node->update.type), operand);
	updated = lower_wrap(lowering, updated, node->type);
	if (!one_step)
		updated = write_target(lowering, &target, updated);
	return node->update.yields_old ? old : updated;
}
