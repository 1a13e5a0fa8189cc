/* What the ops mean, and how functions are built. */
#include "ir/ir.h"

static const unsigned traits_of[] = {
#define X(name, operands, traits) traits,
	IR_OPS(X)
#undef X
};

void ir_function_deinit(struct ir_function *function)
{
	vec_deinit(&function->code);
	buffer_deinit(&function->literals);
}

bool ir_has(enum ir_op op, enum ir_trait trait)
{
	return traits_of[op] & trait;
}

size_t ir_uses(struct ir_instruction *instruction, struct ir_value *uses[IR_OPERANDS_MAX + 1])
{
	size_t count = 0;
	for (size_t i = 0; i < IR_OPERANDS_MAX && instruction->operands[i].kind; i++)
		uses[count++] = &instruction->operands[i];
	if (instruction->place.base.kind)
		uses[count++] = &instruction->place.base;
	return count;
}

enum ir_relation ir_mirror(enum ir_relation relation)
{
	if (relation < IR_LESS)
		return relation;
	return IR_LESS + ((relation - IR_LESS) ^ 2);
}

bool ir_holds(enum ir_relation relation, int64_t left, int64_t right)
{
	const bool holds[] = {
		[IR_EQUAL] = left == right,
		[IR_LESS] = (left < right),
		[IR_GREATER] = (left > right),
		[IR_BELOW] = ((uint64_t)left < (uint64_t)right),
		[IR_ABOVE] = ((uint64_t)left > (uint64_t)right),
	};
	return holds[relation & ~1u] != (relation & 1);
}

static uint64_t divide(const struct ir_instruction *instruction, uint64_t left, uint64_t right)
{
	uint64_t quotient;
	if (right == 0) /* only in code that a test for zero makes unreachable */
		return 0;
	if (!instruction->is_signed)
		quotient = left / right;
	else if ((int64_t)right == -1)
		quotient = -left;
	else
		quotient = (int64_t)left / (int64_t)right;
	return instruction->op == IR_DIVIDE ? quotient : left - quotient * right;
}

static uint64_t shift_right(uint64_t value, uint64_t count, bool is_signed)
{
	return is_signed ? (uint64_t)((int64_t)value >> (count & 63)) : value >> (count & 63);
}

static uint64_t evaluate(const struct ir_instruction *instruction, uint64_t left, uint64_t right)
{
	unsigned unused_bits = (64 - 8 * instruction->size) & 63;
	switch (instruction->op) {
	case IR_ADD:
		return left + right;
	case IR_SUB:
		return left - right;
	case IR_MUL:
		return left * right;
	case IR_AND:
		return left & right;
	case IR_OR:
		return left | right;
	case IR_XOR:
		return left ^ right;
	case IR_SHIFT_LEFT:
		return left << (right & 63);
	case IR_SHIFT_RIGHT:
		return shift_right(left, right, instruction->is_signed);
	case IR_DIVIDE:
	case IR_REMAINDER:
		return divide(instruction, left, right);
	case IR_EXTEND:
		return shift_right(left << unused_bits, unused_bits, instruction->is_signed);
	case IR_HIGHEST_BIT:
		return 63 - __builtin_clzll(left | 1);
	case IR_COMPARE:
		return ir_holds(instruction->relation, (int64_t)left, (int64_t)right);
	default:
		return left;
	}
}

int64_t ir_evaluate(const struct ir_instruction *instruction, int64_t left, int64_t right)
{
	return (int64_t)evaluate(instruction, left, right);
}

struct ir_value ir_new_temp(struct ir_function *function)
{
	return (struct ir_value){ IR_TEMP, function->temp_count++ };
}

uint32_t ir_new_label(struct ir_function *function)
{
	return function->label_count++;
}

struct ir_value ir_add(struct ir_function *function, struct ir_instruction instruction)
{
	if (ir_has(instruction.op, IR_YIELDS) && !instruction.result.kind)
		instruction.result = ir_new_temp(function);
	vec_push(&function->code, instruction);
	return instruction.result;
}

#define ADD(...) ir_add(function, (struct ir_instruction){ __VA_ARGS__ })

void ir_move(struct ir_function *function, struct ir_value to, struct ir_value from)
{
	ADD(.op = IR_MOVE, .result = to, .operands = { from });
}

struct ir_value ir_binary(struct ir_function *function, enum ir_op op, struct ir_value left,
                          struct ir_value right)
{
	return ADD(.op = op, .operands = { left, right });
}

struct ir_value ir_extend(struct ir_function *function, struct ir_value value, unsigned size,
                          bool is_signed)
{
	if (size == 8)
		return value;
	return ADD(.op = IR_EXTEND, .operands = { value }, .size = size, .is_signed = is_signed);
}

struct ir_value ir_compare(struct ir_function *function, enum ir_relation relation,
                           struct ir_value left, struct ir_value right)
{
	return ADD(.op = IR_COMPARE, .operands = { left, right }, .relation = relation);
}

struct ir_value ir_address(struct ir_function *function, struct ir_place place)
{
	return ADD(.op = IR_ADDRESS, .place = place);
}

struct ir_value ir_load(struct ir_function *function, struct ir_place place, unsigned size,
                        bool is_signed)
{
	return ADD(.op = IR_LOAD, .place = place, .size = size, .is_signed = is_signed);
}

void ir_store(struct ir_function *function, struct ir_place place, unsigned size,
              struct ir_value value)
{
	ADD(.op = IR_STORE, .operands = { value }, .place = place, .size = size);
}

void ir_add_to(struct ir_function *function, struct ir_place place, struct ir_value amount)
{
	ADD(.op = IR_ADD_TO, .operands = { amount }, .place = place, .size = 8);
}

void ir_label(struct ir_function *function, uint32_t label)
{
	ADD(.op = IR_LABEL, .label = label);
}

void ir_rare_label(struct ir_function *function, uint32_t label)
{
	ADD(.op = IR_LABEL, .label = label, .is_rare = true);
}

void ir_branch(struct ir_function *function, enum ir_relation relation, struct ir_value left,
               struct ir_value right, uint32_t label)
{
	ADD(.op = IR_BRANCH, .operands = { left, right }, .relation = relation, .label = label);
}

void ir_jump(struct ir_function *function, uint32_t label)
{
	ADD(.op = IR_JUMP, .label = label);
}

struct ir_place ir_literal(struct ir_function *function, const void *bytes, size_t size)
{
	struct ir_place place = { .space = IR_LITERAL, .offset = (int32_t)function->literals.size };
	buffer_append(&function->literals, bytes, size);
	buffer_fill(&function->literals, 0, align_up(size + 1, 8) - size);
	return place;
}
