/* Lowers `@name[keys] = function(...)`. The order of each row's updates is that of
 * abi/aggregation.h. */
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

/* The last bucket takes all from the end of the last whole step on. */
static struct ir_value linear_bucket(struct ir_function *function, const struct bucket_scale *scale,
                                     struct ir_value value)
{
	int64_t top = scale->low + (int64_t)(scale->count - 2) * scale->step;
	struct ir_value bucket = ir_new_temp(function);
	uint32_t end = ir_new_label(function);
	ir_move(function, bucket, ir_constant(0));
	ir_branch(function, IR_LESS, value, ir_constant(scale->low), end);
	ir_move(function, bucket, ir_constant(scale->count - 1));
	ir_branch(function, IR_NOT_LESS, value, ir_constant(top), end);
	struct ir_value above_first =
		ir_binary(function, IR_SUB, value, ir_constant((int64_t)scale->low - scale->step));
	ir_move(function, bucket,
	        ir_binary(function, IR_DIVIDE, above_first, ir_constant(scale->step)));
	ir_label(function, end);
	return bucket;
}

/* How many buckets the unsigned `size` lies from the middle one. The comparisons only choose the
 * operands of one division. */
static struct ir_value log_linear_distance(struct ir_function *function,
                                           const struct bucket_scale *scale, struct ir_value size)
{
	struct ir_value distance = ir_new_temp(function), width = ir_new_temp(function);
	uint32_t divide = ir_new_label(function), end = ir_new_label(function);
	struct magnitude magnitude = { .end = power_of(scale->factor, scale->low) };
	ir_move(function, distance, ir_constant(0));
	ir_branch(function, IR_BELOW, size, ir_constant((int64_t)magnitude.end), end);
	int64_t first = 1;
	for (int32_t i = scale->low; i <= scale->high; i++) {
		magnitude = magnitude_from(magnitude.end, scale->factor, scale->step);
		ir_move(function, distance,
		        ir_constant(first - (int64_t)(magnitude.start / magnitude.width)));
		ir_move(function, width, ir_constant((int64_t)magnitude.width));
		ir_branch(function, IR_BELOW, size, ir_constant((int64_t)magnitude.end), divide);
		first += magnitude_buckets(magnitude);
	}
	ir_move(function, distance, ir_constant(first));
	ir_jump(function, end);
	ir_label(function, divide);
	struct ir_value steps = ir_binary(function, IR_DIVIDE, size, width);
	ir_move(function, distance, ir_binary(function, IR_ADD, distance, steps));
	ir_label(function, end);
	return distance;
}

/* Counted from the middle one. */
static struct ir_value log_linear_bucket(struct ir_function *function,
                                         const struct bucket_scale *scale, struct ir_value value)
{
	struct ir_value negative = ir_binary(function, IR_SHIFT_RIGHT, value, ir_constant(63));
	struct ir_value sign = ir_binary(function, IR_SUB, ir_constant(1),
	                                 ir_binary(function, IR_ADD, negative, negative));
	struct ir_value size = ir_binary(function, IR_MUL, value, sign);
	return ir_binary(function, IR_MUL, log_linear_distance(function, scale, size), sign);
}

/* The bucket is number `origin` + `distance`. */
static void update_histogram(struct ir_function *function, struct ir_place row, uint32_t origin,
                             struct ir_value distance, struct ir_value weight)
{
	struct ir_place bucket = word(row, 1 + (int32_t)origin);
	bucket.base = ir_binary(function, IR_MUL, distance, ir_constant(8));
	if (row.base.kind)
		bucket.base = ir_binary(function, IR_ADD, bucket.base, row.base);
	ir_add_to(function, bucket, weight.kind ? weight : ir_constant(1));
	ir_add_to(function, row, ir_constant(1));
}

static void update_row(struct lowering *lowering, const struct aggregation_desc *desc,
                       struct ir_place row, const struct ir_value *arguments)
{
	struct ir_function *function = lowering->function;
	const struct bucket_scale *scale = &desc->scale;
	switch (desc->function) {
	case AGGREGATE_SUM:
		ir_add_to(function, word(row, 1), arguments[0]);
		__attribute__((fallthrough));
	case AGGREGATE_COUNT:
		ir_add_to(function, row, ir_constant(1));
		break;
	case AGGREGATE_AVG:
		update_average(function, row, arguments[0]);
		break;
	case AGGREGATE_STDDEV:
		lower_call(lowering, IR_ROUTINE_STDDEV,
		           OPERANDS(ir_address(function, row), arguments[0]));
		break;
	case AGGREGATE_MIN:
		update_extreme(function, row, arguments[0], AGGREGATE_MIN_FLIP);
		break;
	case AGGREGATE_MAX:
		update_extreme(function, row, arguments[0], AGGREGATE_MAX_FLIP);
		break;
	case AGGREGATE_QUANTIZE:
		update_histogram(function, row, quantize_bucket(1),
		                 bucket_from_one(function, arguments[0]), arguments[1]);
		break;
	case AGGREGATE_LQUANTIZE:
		update_histogram(function, row, 0, linear_bucket(function, scale, arguments[0]),
		                 arguments[1]);
		break;
	case AGGREGATE_LLQUANTIZE:
		update_histogram(function, row, scale->count / 2,
		                 log_linear_bucket(function, scale, arguments[0]), arguments[1]);
		break;
	}
}

static uint32_t selector_of(const struct lowering *lowering, const struct node *node,
                            const struct aggregation_desc *desc)
{
	return AGGREGATE_SELECTOR(layout_number(lowering->program, node), aggregation_words(desc));
}

static struct ir_place find_row(struct lowering *lowering, const struct node *node,
                                const struct aggregation_desc *desc, const struct item *keys)
{
	if (!desc->key_count)
		return ir_thread(GS_KEYLESS_ROWS(&lowering->program->desc) + (int32_t)desc->slot);
	return lower_row_lookup(lowering, selector_of(lowering, node, desc), keys, desc->key_count);
}

/* Everything that can fault comes before the row is found, so a fault leaves no trace of it. */
void lower_aggregate(struct lowering *lowering, const struct node *node)
{
	const struct aggregation_desc *desc =
		&lowering->program->desc.aggregations[node->aggregation->index];
	const struct node *copied = copied_key_pointer(lowering, node, desc->key_count);
	struct item keys[TUPLE_KEYS_MAX] = { 0 };
	struct ir_value arguments[IR_OPERANDS_MAX] = { 0 }, pointer = { 0 };
	if (copied)
		pointer = lower_expression(lowering, copied);
	else
		for (size_t i = 0; i < desc->key_count; i++)
			keys[i] = lower_reported_item(lowering, node->operands[i]);
	for (size_t i = desc->key_count; i < node->operand_count; i++)
		arguments[i - desc->key_count] = lower_expression(lowering, node->operands[i]);
	struct ir_place row =
		copied ? lower_copied_lookup(lowering, selector_of(lowering, node, desc), pointer)
		       : find_row(lowering, node, desc, keys);
	update_row(lowering, desc, row, arguments);
}
