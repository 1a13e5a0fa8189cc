/* Lowers what lays values one after another: keys, and the actions that add to a record. */
#include "abi/stack.h"
#include "ir/lowering.h"

struct item lower_item(struct lowering *lowering, const struct node *node)
{
	if (type_has_frames(node->type))
		return (struct item){ lower_expression(lowering, node->operands[0]),
			              .frames = node };
	return (struct item){ lower_expression(lowering, node), type_is_string(node->type),
		              .byte_count = type_is_composite(node->type) ? node->type->size : 0 };
}

struct item lower_reported_item(struct lowering *lowering, const struct node *node)
{
	if (!is_probe_name(node))
		return lower_item(lowering, node);
	/* One load of both would wait for the store of the probe's id to reach the cache. */
	struct ir_function *function = lowering->function;
	struct ir_value probe = ir_load(function, ir_thread(GS_CONTEXT(probe)), 4, false);
	struct ir_value pid = ir_load(function, ir_thread(GS_CONTEXT(pid)), 4, false);
	return (struct item){ .value = ir_binary(
				      function, IR_OR, probe,
				      ir_binary(function, IR_SHIFT_LEFT, pid, ir_constant(32))) };
}

static bool is_caller(const struct node *node)
{
	while (node->kind == NODE_CONVERT)
		node = node->operands[0];
	return node->kind == NODE_BUILTIN && node->builtin->id == BUILTIN_UCALLER;
}

/* Returns the end of the value. */
static struct ir_value put_frames(struct lowering *lowering, struct ir_place cursor,
                                  struct item item)
{
	struct ir_function *function = lowering->function;
	enum routine_id id = item.frames->call.routine->id;
	enum ir_routine routine = id == ROUTINE_USTACK   ? IR_ROUTINE_PUT_USTACK
	                          : id == ROUTINE_JSTACK ? IR_ROUTINE_PUT_JSTACK
	                                                 : IR_ROUTINE_PUT_SYMBOL;
	struct ir_value end =
		lower_call(lowering, routine, OPERANDS(ir_address(function, cursor), item.value));
	/* After a call that never returns, a return address may be the next function's first. */
	if (is_caller(item.frames->operands[0])) {
		struct ir_place frame = ir_further(cursor, 8);
		ir_store(function, frame, 8,
		         ir_binary(function, IR_AND, ir_load(function, frame, 8, false),
		                   ir_constant((int64_t)~FRAME_EXACT)));
	}
	return end;
}

void lower_put(struct lowering *lowering, struct ir_place *cursor, struct item item)
{
	if (item.frames) {
		*cursor = ir_pointed(put_frames(lowering, *cursor, item), 0);
		return;
	}
	if (item_is_word(item)) {
		ir_store(lowering->function, *cursor, 8, item.value);
		cursor->offset += 8;
		return;
	}
	struct ir_value address = ir_address(lowering->function, *cursor);
	if (item.is_string)
		address =
			lower_call(lowering, IR_ROUTINE_PUT_STRING, OPERANDS(address, item.value));
	else
		address = lower_checked_call(
			lowering, IR_ROUTINE_PUT_BYTES,
			OPERANDS(address, item.value, ir_constant(item.byte_count)));
	*cursor = ir_pointed(address, 0);
}

struct key lower_key(struct lowering *lowering, const struct item *items, size_t count)
{
	const struct ir_program *program = lowering->program;
	struct ir_place start = ir_thread(GS_LOCALS(&program->desc) + (int32_t)program->key_offset);
	struct ir_place cursor = start;
	for (size_t i = 0; i < count; i++)
		lower_put(lowering, &cursor, items[i]);
	struct ir_value end = ir_address(lowering->function, cursor);
	return (struct key){ ir_address(lowering->function, start), end };
}

/* The constant size is all that the record has room for; a third argument can only lower it. */
static void lower_tracemem(struct lowering *lowering, const struct node *node)
{
	struct ir_function *function = lowering->function;
	struct ir_value pointer = lower_expression(lowering, node->operands[0]);
	struct ir_value size = lower_expression(lowering, node->operands[1]);
	if (node->operand_count == 3) {
		struct ir_value limit = size, asked = lower_expression(lowering, node->operands[2]);
		uint32_t end = ir_new_label(function);
		size = ir_new_temp(function);
		ir_move(function, size, limit);
		ir_branch(function, IR_ABOVE, asked, limit, end);
		ir_branch(function, IR_EQUAL, asked, ir_constant(0), end);
		ir_move(function, size, asked);
		ir_label(function, end);
	}
	struct ir_value cursor = ir_address(function, lowering->record);
	cursor =
		lower_checked_call(lowering, IR_ROUTINE_PUT_BYTES, OPERANDS(cursor, pointer, size));
	lowering->record = ir_pointed(cursor, 0);
}

static void lower_print(struct lowering *lowering, const struct node *node)
{
	struct item item = lower_item(lowering, node->operands[0]);
	lower_put(lowering, &lowering->record, item);
	item.byte_count = shown_bytes(node->call.shown);
	lower_put(lowering, &lowering->record, item);
}

static void record_operand(struct lowering *lowering, const struct node *action, size_t index)
{
	struct item item = lower_reported_item(lowering, action->operands[index]);
	if (action->call.routine->id == ROUTINE_TRACE && item.is_string)
		lower_require_text(lowering, item.value, ir_constant(0));
	lower_put(lowering, &lowering->record, item);
}

void lower_action(struct lowering *lowering, const struct node *node)
{
	enum routine_id id = node->call.routine->id;
	struct ir_value number = ir_constant(layout_number(lowering->program, node));
	lower_put(lowering, &lowering->record, (struct item){ .value = number });
	if (id == ROUTINE_TRACEMEM)
		lower_tracemem(lowering, node);
	else if (id == ROUTINE_PRINT)
		lower_print(lowering, node);
	else
		for (size_t i = 0; i < node->operand_count; i++)
			if (node->operands[i]->kind != NODE_AGGREGATION)
				record_operand(lowering, node, i);
}
