/* Finds the row of an aggregation's key. For a key of one word, the first slot of the index
 * (abi/tables.h) is tried inline, so that the usual firing makes no call. */
#include "abi/tables.h"
#include "ir/lowering.h"

#define LOAD_FIELD(function, offset, size) ir_load(function, ir_thread(offset), size, false)
#define LOAD_LAYOUT(function, field)                                                               \
	LOAD_FIELD(function, GS_CONTEXT(runtime.layout.field), sizeof((struct layout *)0)->field)

static struct ir_value with_constant(struct ir_function *function, enum ir_op op,
                                     struct ir_value value, uint64_t constant)
{
	return ir_binary(function, op, value, ir_constant((int64_t)constant));
}

static struct ir_place in_lane(struct ir_value base, int32_t offset)
{
	return (struct ir_place){ IR_THREAD, base, offset };
}

static struct ir_value hash_word(struct ir_function *function, uint32_t selector,
                                 struct ir_value key)
{
	struct ir_value hash = with_constant(function, IR_MUL, key, HASH_FACTOR);
	hash = ir_binary(function, IR_XOR, hash, with_constant(function, IR_SHIFT_RIGHT, hash, 32));
	hash = with_constant(function, IR_ADD, hash, (int32_t)selector);
	hash = with_constant(function, IR_MUL, hash, HASH_OTHER_FACTOR);
	return with_constant(function, IR_SHIFT_RIGHT, hash, 32);
}

static struct ir_value load_slot(struct ir_function *function, struct ir_value hash)
{
	struct ir_value slot =
		with_constant(function, IR_SUB, LOAD_LAYOUT(function, index_slots), 1);
	slot = ir_binary(function, IR_AND, slot, LOAD_FIELD(function, GS_LANE(index_mask), 4));
	slot = with_constant(function, IR_MUL, ir_binary(function, IR_AND, slot, hash), 4);
	slot = ir_binary(function, IR_ADD, slot, LOAD_LAYOUT(function, index));
	return ir_load(function, in_lane(slot, 0), 4, false);
}

/* The index is shared memory, so the entry must be shown to lie within the banks. */
static struct ir_place look_up_word(struct lowering *lowering, uint32_t selector,
                                    struct ir_value key)
{
	struct ir_function *function = lowering->function;
	uint32_t kind = ENTRY_KIND(selector, 1);
	int32_t size = 8 * (int32_t)ENTRY_KIND_WORDS(kind), row_size = size - 16;
	uint32_t missed = ir_new_label(function), found = ir_new_label(function);

	struct ir_value hash = hash_word(function, selector, key);
	struct ir_value words = load_slot(function, hash), end = ir_new_temp(function);
	ir_branch(function, IR_BELOW, words, ir_constant(size / 8), missed);
	ir_branch(function, IR_ABOVE, words, LOAD_LAYOUT(function, both_banks_words), missed);
	struct ir_value bytes = with_constant(function, IR_MUL, words, 8);
	ir_add(function,
	       (struct ir_instruction){ .op = IR_ADD,
	                                .result = end,
	                                .operands = { bytes, LOAD_LAYOUT(function, banks) } });
	ir_branch(function, IR_UNEQUAL, ir_load(function, in_lane(end, -size), 4, true),
	          ir_constant((int32_t)kind), missed);
	ir_branch(function, IR_UNEQUAL, ir_load(function, in_lane(end, 8 - size), 8, false), key,
	          missed);
	ir_jump(function, found);

	ir_rare_label(function, missed);
	struct ir_value row = lower_call(lowering, IR_ROUTINE_AGGREGATE_WORD,
	                                 OPERANDS(ir_constant(selector), key, hash));
	row = ir_binary(function, IR_SUB, row, LOAD_FIELD(function, GS_CONTEXT(gs_base), 8));
	ir_move(function, end, with_constant(function, IR_ADD, row, row_size));
	ir_label(function, found);
	return in_lane(end, -row_size);
}

struct ir_place lower_row_lookup(struct lowering *lowering, uint32_t selector,
                                 const struct item *keys, size_t count)
{
	if (count == 1 && item_is_word(keys[0]))
		return look_up_word(lowering, selector, keys[0].value);
	if (count == 1 && keys[0].is_string)
		return ir_pointed(lower_call(lowering, IR_ROUTINE_AGGREGATE_STRING,
		                             OPERANDS(ir_constant(selector), keys[0].value)),
		                  0);
	struct key key = lower_key(lowering, keys, count);
	return ir_pointed(lower_call(lowering, IR_ROUTINE_AGGREGATE,
	                             OPERANDS(ir_constant(selector), key.start, key.end)),
	                  0);
}

/* It neither faults nor changes anything. */
static bool is_inert(const struct lowering *lowering, const struct node *node)
{
	for (size_t i = 0; i < node->operand_count; i++)
		if (!is_inert(lowering, node->operands[i]))
			return false;
	if (!type_is_integer(node->type))
		return false;
	switch (node->kind) {
	case NODE_INTEGER:
	case NODE_CONVERT:
		return true;
	case NODE_VARIABLE:
		return !node->variable->keys.count;
	case NODE_BINARY:
		return node->op != OPERATOR_DIVIDE && node->op != OPERATOR_REMAINDER;
	case NODE_BUILTIN:
		return node->builtin->id > BUILTIN_ARG11 ||
		       !lowering->forms[node->builtin->id - BUILTIN_ARG0].size;
	default:
		return false;
	}
}

const struct node *copied_key_pointer(const struct lowering *lowering, const struct node *statement,
                                      size_t key_count)
{
	if (key_count != 1)
		return NULL;
	for (size_t i = 1; i < statement->operand_count; i++)
		if (!is_inert(lowering, statement->operands[i]))
			return NULL;
	const struct node *key = statement->operands[0];
	bool copies = key->kind == NODE_STRING_AT ||
	              (key->kind == NODE_CALL && key->call.routine->id == ROUTINE_COPYINSTR);
	return copies && key->operand_count == 1 ? key->operands[0] : NULL;
}

struct ir_place lower_copied_lookup(struct lowering *lowering, uint32_t selector,
                                    struct ir_value pointer)
{
	return ir_pointed(lower_string_call(lowering, IR_ROUTINE_AGGREGATE_COPIED,
	                                    OPERANDS(ir_constant(selector), pointer)),
	                  0);
}
