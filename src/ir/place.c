/* Reads and writes variables, elements of associative arrays, characters, and what pointers point
 * to. Only the runtime follows a D pointer, so no script can name the address of a plain access. */
#include "ir/lowering.h"

/* A node that names a place, with its operands evaluated. */
struct place {
	const struct node *node;
	struct item keys[TUPLE_KEYS_MAX]; /* of its variable */
	struct ir_value operand;          /* the pointer, or the character's index */
};

struct ir_place lower_variable_place(struct lowering *lowering, const struct variable *variable)
{
	const struct ir_program *program = lowering->program;
	int32_t offset = (int32_t)program->variable_offsets[variable->index];
	if (variable->scope == SCOPE_THREAD)
		return ir_thread(GS_THREAD_VARIABLES + offset);
	if (variable->scope == SCOPE_CLAUSE)
		return ir_thread(GS_LOCALS(&program->desc) + offset);
	struct ir_value area = ir_load(lowering->function, ir_thread(GS_CONTEXT(area)), 8, false);
	return ir_pointed(area, AREA_GLOBALS + offset);
}

struct ir_value lower_fetch(struct lowering *lowering, struct ir_value pointer, unsigned size,
                            bool is_signed)
{
	struct ir_function *function = lowering->function;
	struct ir_place fault = ir_thread(GS_CONTEXT(fault));
	ir_store(function, fault, 8, ir_constant(0));
	struct ir_value value =
		lower_call(lowering, IR_ROUTINE_LOAD, OPERANDS(pointer, ir_constant(size)));
	ir_branch(function, IR_UNEQUAL, ir_load(function, fault, 8, false), ir_constant(0),
	          lowering->fault_label);
	return ir_extend(function, value, size, is_signed);
}

/* `value` is absent for a load. */
static struct ir_value call_array(struct lowering *lowering, enum ir_routine routine,
                                  const struct variable *variable, const struct item *keys,
                                  struct ir_value value)
{
	uint32_t array = lowering->program->variable_offsets[variable->index];
	if (variable->scope == SCOPE_THREAD)
		array += ARRAY_THREAD_LOCAL;
	struct key key = lower_key(lowering, keys, variable->keys.count);
	const struct ir_value *operands = OPERANDS(ir_constant(array), key.start, key.end, value);
	if (routine == IR_ROUTINE_ARRAY_LOAD_STRING)
		return lower_string_call(lowering, routine, operands);
	return lower_call(lowering, routine, operands);
}

static struct ir_value read_variable(struct lowering *lowering, const struct variable *variable,
                                     const struct item *keys)
{
	const struct type *type = variable->type;
	const struct ir_value none = { 0 };
	if (variable->keys.count && type_is_string(type))
		return call_array(lowering, IR_ROUTINE_ARRAY_LOAD_STRING, variable, keys, none);
	if (variable->keys.count)
		return lower_wrap(lowering,
		                  call_array(lowering, IR_ROUTINE_ARRAY_LOAD, variable, keys, none),
		                  type);
	struct ir_place place = lower_variable_place(lowering, variable);
	if (!type_is_string(type))
		return ir_load(lowering->function, place, type->size, type->is_signed);
	struct ir_value address = ir_address(lowering->function, place);
	if (variable->scope == SCOPE_CLAUSE && !lowering->copies_local_strings)
		return address;
	return lower_string_call(lowering, IR_ROUTINE_STRING_LOAD, OPERANDS(address));
}

static void write_variable(struct lowering *lowering, const struct variable *variable,
                           const struct item *keys, struct ir_value value)
{
	bool is_string = type_is_string(variable->type);
	if (variable->keys.count) {
		call_array(lowering,
		           is_string ? IR_ROUTINE_ARRAY_STORE_STRING : IR_ROUTINE_ARRAY_STORE,
		           variable, keys, value);
		return;
	}
	struct ir_place place = lower_variable_place(lowering, variable);
	if (is_string)
		lower_put(lowering, &place, (struct item){ value, true });
	else
		ir_store(lowering->function, place, variable->type->size, value);
}

static struct ir_value lower_index(struct lowering *lowering, const struct node *node)
{
	struct ir_value index = lower_expression(lowering, node);
	lower_require(lowering, index, IR_BELOW, lowering->program->desc.strsize, FAULT_BAD_INDEX);
	return index;
}

/* Beyond its length a string reads as NULs, but has no memory. */
static struct ir_value read_character(struct lowering *lowering, struct ir_value string,
                                      struct ir_value index, const struct type *type)
{
	struct ir_function *function = lowering->function;
	struct ir_value result = ir_new_temp(function);
	uint32_t end = ir_new_label(function);
	ir_move(function, result, ir_constant(0));
	ir_branch(function, IR_NOT_BELOW, index, ir_load(function, ir_pointed(string, 0), 8, false),
	          end);
	struct ir_place place = ir_pointed(ir_binary(function, IR_ADD, string, index),
	                                   offsetof(struct string, text));
	ir_move(function, result, ir_load(function, place, 1, type->is_signed));
	ir_label(function, end);
	return result;
}

static struct place locate(struct lowering *lowering, const struct node *node)
{
	struct place place = { .node = node };
	if (node->kind == NODE_DEREFERENCE) {
		place.operand = lower_expression(lowering, node->operands[0]);
		return place;
	}
	const struct node *variable = node->kind == NODE_CHARACTER ? node->operands[0] : node;
	for (size_t i = 0; i < variable->operand_count; i++)
		place.keys[i] = lower_item(lowering, variable->operands[i]);
	if (node->kind == NODE_CHARACTER)
		place.operand = lower_index(lowering, node->operands[1]);
	return place;
}

static struct ir_value read_place(struct lowering *lowering, const struct place *place)
{
	const struct node *node = place->node;
	if (node->kind == NODE_VARIABLE)
		return read_variable(lowering, node->variable, place->keys);
	if (node->kind == NODE_DEREFERENCE)
		return lower_fetch(lowering, place->operand, node->type->size,
		                   node->type->is_signed);
	struct ir_value string = read_variable(lowering, node->operands[0]->variable, place->keys);
	return read_character(lowering, string, place->operand, node->type);
}

static void write_place(struct lowering *lowering, const struct place *place, struct ir_value value)
{
	const struct node *node = place->node;
	if (node->kind == NODE_DEREFERENCE) {
		lower_checked_call(lowering, IR_ROUTINE_STORE,
		                   OPERANDS(place->operand, ir_constant(node->type->size), value));
		return;
	}
	if (node->kind == NODE_CHARACTER) {
		node = node->operands[0];
		struct ir_value old = read_variable(lowering, node->variable, place->keys);
		value = lower_string_call(lowering, IR_ROUTINE_STRING_WITH,
		                          OPERANDS(old, place->operand, value));
	}
	write_variable(lowering, node->variable, place->keys, value);
}

struct ir_value lower_read(struct lowering *lowering, const struct node *node)
{
	if (node->kind == NODE_CHARACTER) {
		struct ir_value string = lower_expression(lowering, node->operands[0]);
		return read_character(lowering, string, lower_index(lowering, node->operands[1]),
		                      node->type);
	}
	struct place place = locate(lowering, node);
	return read_place(lowering, &place);
}

struct ir_value lower_assign(struct lowering *lowering, const struct node *node)
{
	struct ir_value value = lower_expression(lowering, node->operands[1]);
	struct place place = locate(lowering, node->operands[0]);
	write_place(lowering, &place, value);
	return value;
}

/* Threads share globals, and a counter must lose no count. An element of an array is added to in
 * one step for speed as well. */
static bool adds_in_one_step(const struct node *update)
{
	const struct node *place = update->operands[0];
	return (update->update.op == OPERATOR_ADD || update->update.op == OPERATOR_SUBTRACT) &&
	       place->kind == NODE_VARIABLE &&
	       (place->variable->scope == SCOPE_GLOBAL || place->variable->keys.count);
}

/* Yields the old value. */
static struct ir_value add_in_one_step(struct lowering *lowering, const struct place *place,
                                       enum operator_id op, struct ir_value amount)
{
	struct ir_function *function = lowering->function;
	const struct variable *variable = place->node->variable;
	if (op == OPERATOR_SUBTRACT)
		amount = ir_binary(function, IR_SUB, ir_constant(0), amount);
	if (variable->keys.count) {
		struct ir_value sum =
			call_array(lowering, IR_ROUTINE_ARRAY_ADD, variable, place->keys, amount);
		return lower_wrap(lowering, ir_binary(function, IR_SUB, sum, amount),
		                  variable->type);
	}
	struct ir_instruction add = { .op = IR_FETCH_ADD,
		                      .operands = { amount },
		                      .place = lower_variable_place(lowering, variable),
		                      .size = variable->type->size };
	return lower_wrap(lowering, ir_add(function, add), variable->type);
}

struct ir_value lower_update(struct lowering *lowering, const struct node *node)
{
	struct ir_value operand = lower_expression(lowering, node->operands[1]);
	struct place place = locate(lowering, node->operands[0]);
	bool one_step = adds_in_one_step(node);
	struct ir_value old = one_step ? add_in_one_step(lowering, &place, node->update.op, operand)
	                               : read_place(lowering, &place);
	struct ir_value updated =
		lower_arithmetic(lowering, node->update.op, node->update.type,
	                         lower_wrap(lowering, old, node->update.type), operand);
	updated = lower_wrap(lowering, updated, place.node->type);
	if (!one_step)
		write_place(lowering, &place, updated);
	return node->update.yields_old ? old : updated;
}
