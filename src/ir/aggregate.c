/* Lowers `@name[keys] = function(...)`. The order of each row's updates is that of abi/program.h.
 */
#include "ir/lowering.h"

static struct ir_place word(struct ir_place row, int32_t number)
{
	return ir_further(row, 8 * number);
}

static void update_average(struct ir_function *function, struct ir_place row, struct ir_value value)
{
	struct ir_value count =
		ir_binary(function, IR_ADD, ir_load(function, row, 8, false), ir_constant(1));
	ir_store(function, row, 8, count);
	ir_add_to(function, word(row, 1), value);
	ir_store(function, word(row, 2), 8, count);
}

static void update_extreme(struct ir_function *function, struct ir_place row, struct ir_value value,
                           uint64_t flip)
{
	uint32_t no_record = ir_new_label(function), end = ir_new_label(function);
	struct ir_value rank = ir_binary(function, IR_XOR, value, ir_constant((int64_t)flip));
	ir_branch(function, IR_NOT_ABOVE, rank, ir_load(function, row, 8, false), no_record);
	ir_store(function, row, 8, rank);
	ir_label(function, no_record);
	ir_branch(function, IR_UNEQUAL, rank, ir_constant(0), end);
	ir_rare_label(function, ir_new_label(function));
	ir_store(function, word(row, 1), 8, ir_constant(1));
	ir_label(function, end);
}

static struct ir_value highest_bit(struct ir_function *function, struct ir_value value)
{
	return ir_add(function,
	              (struct ir_instruction){ .op = IR_HIGHEST_BIT, .operands = { value } });
}

/* quantize_bucket(value), less that of 1. */
static struct ir_value bucket_from_one(struct ir_function *function, struct ir_value value)
{
	struct ir_value bucket = ir_new_temp(function);
	uint32_t not_positive = ir_new_label(function), end = ir_new_label(function);
	ir_branch(function, IR_NOT_GREATER, value, ir_constant(0), not_positive);
	ir_move(function, bucket, highest_bit(function, value));
	ir_jump(function, end);

	ir_rare_label(function, not_positive);
	ir_move(function, bucket, ir_constant(-1));
	ir_branch(function, IR_EQUAL, value, ir_constant(0), end);
	ir_move(function, bucket, ir_constant(-1 - QUANTIZE_ZERO_BUCKET));
	struct ir_value magnitude = ir_binary(function, IR_SUB, ir_constant(0), value);
	ir_branch(function, IR_LESS, magnitude, ir_constant(0), end); /* the lowest number */
	ir_move(function, bucket,
	        ir_binary(function, IR_SUB, ir_constant(-2), highest_bit(function, magnitude)));
	ir_label(function, end);
	return bucket;
}

static void update_histogram(struct ir_function *function, struct ir_place row,
                             struct ir_value value, struct ir_value weight)
{
	struct ir_place bucket = word(row, 1 + (int32_t)quantize_bucket(1));
	bucket.base = ir_binary(function, IR_MUL, bucket_from_one(function, value), ir_constant(8));
	if (row.base.kind)
		bucket.base = ir_binary(function, IR_ADD, bucket.base, row.base);
	ir_add_to(function, bucket, weight);
	ir_add_to(function, row, ir_constant(1));
}

static void update_row(struct ir_function *function, enum aggregation_function kind,
                       struct ir_place row, const struct ir_value *arguments)
{
	switch (kind) {
	case AGGREGATE_SUM:
		ir_add_to(function, word(row, 1), arguments[0]);
		__attribute__((fallthrough));
	case AGGREGATE_COUNT:
		ir_add_to(function, row, ir_constant(1));
		break;
	case AGGREGATE_AVG:
		update_average(function, row, arguments[0]);
		break;
	case AGGREGATE_MIN:
		update_extreme(function, row, arguments[0], AGGREGATE_MIN_FLIP);
		break;
	case AGGREGATE_MAX:
		update_extreme(function, row, arguments[0], AGGREGATE_MAX_FLIP);
		break;
	case AGGREGATE_QUANTIZE:
		update_histogram(function, row, arguments[0],
		                 arguments[1].kind ? arguments[1] : ir_constant(1));
		break;
	}
}

static struct ir_place find_row(struct lowering *lowering, const struct node *node,
                                const struct aggregation_desc *desc, const struct item *keys)
{
	const struct ir_program *program = lowering->program;
	if (!desc->key_count)
		return ir_thread(GS_KEYLESS_ROWS(&program->desc) + (int32_t)desc->slot);
	struct ir_value selector = ir_constant(AGGREGATE_SELECTOR(
		layout_number(program, node), aggregation_words(desc->function)));
	if (desc->key_count == 1) {
		enum ir_routine routine =
			keys[0].is_string ? IR_ROUTINE_AGGREGATE_STRING : IR_ROUTINE_AGGREGATE_WORD;
		return ir_pointed(lower_call(lowering, routine, OPERANDS(selector, keys[0].value)),
		                  0);
	}
	struct key key = lower_key(lowering, keys, desc->key_count);
	return ir_pointed(
		lower_call(lowering, IR_ROUTINE_AGGREGATE, OPERANDS(selector, key.start, key.end)),
		0);
}

/* Everything that can fault comes before the row is found, so a fault leaves no trace of it. */
void lower_aggregate(struct lowering *lowering, const struct node *node)
{
	const struct aggregation_desc *desc =
		&lowering->program->desc.aggregations[node->aggregation->index];
	struct item keys[TUPLE_KEYS_MAX] = { 0 };
	struct ir_value arguments[IR_OPERANDS_MAX] = { 0 };
	for (size_t i = 0; i < desc->key_count; i++)
		keys[i] = lower_reported_item(lowering, node->operands[i]);
	for (size_t i = desc->key_count; i < node->operand_count; i++)
		arguments[i - desc->key_count] = lower_expression(lowering, node->operands[i]);
	update_row(lowering->function, desc->function, find_row(lowering, node, desc, keys),
	           arguments);
}
