/* Constant folding. A temporary that is set only once is set before every use, so what is known
 * at its definition holds everywhere. */
#include "ir/passes.h"

struct temp {
	uint32_t definition_count;
	const struct ir_instruction *definition; /* the only one, once the walk has passed it */
};

struct folder {
	struct temp *temps;
	bool changed;
};

static const struct ir_instruction *definition_of(const struct folder *folder,
                                                  struct ir_value value)
{
	static const struct ir_instruction unknown = { .op = IR_NOTHING };
	if (value.kind != IR_TEMP || !folder->temps[value.number].definition)
		return &unknown;
	return folder->temps[value.number].definition;
}

/* Whether it means the same at any later point. */
static bool is_stable(const struct folder *folder, struct ir_value value)
{
	if (value.kind == IR_TEMP)
		return folder->temps[value.number].definition_count == 1;
	return value.kind != IR_SLOT;
}

static bool is_constant(struct ir_value value, int64_t number)
{
	return ir_same(value, ir_constant(number));
}

static void replace(struct folder *folder, struct ir_instruction *instruction, enum ir_op op,
                    struct ir_value left, struct ir_value right)
{
	*instruction = (struct ir_instruction){ .op = op,
		                                .result = instruction->result,
		                                .operands = { left, right } };
	folder->changed = true;
}

static void replace_by_move(struct folder *folder, struct ir_instruction *instruction,
                            struct ir_value value)
{
	replace(folder, instruction, IR_MOVE, value, (struct ir_value){ 0 });
}

static void propagate_copies(struct folder *folder, struct ir_instruction *instruction)
{
	struct ir_value *uses[IR_OPERANDS_MAX + 1];
	for (size_t i = ir_uses(instruction, uses); i--;) {
		const struct ir_instruction *source = definition_of(folder, *uses[i]);
		if (source->op == IR_MOVE && is_stable(folder, source->operands[0])) {
			*uses[i] = source->operands[0];
			folder->changed = true;
		}
	}
}

static bool shift_place(struct ir_place *place, int64_t distance)
{
	int32_t offset;
	if (__builtin_add_overflow(place->offset, distance, &offset))
		return false;
	place->offset = offset;
	return true;
}

static void fold_place(struct folder *folder, struct ir_place *place)
{
	const struct ir_instruction *base = definition_of(folder, place->base);
	if (place->base.kind == IR_CONSTANT && place->space == IR_THREAD &&
	    shift_place(place, place->base.number)) {
		place->base = (struct ir_value){ 0 };
	} else if (base->op == IR_ADD && base->operands[1].kind == IR_CONSTANT &&
	           is_stable(folder, base->operands[0]) &&
	           shift_place(place, base->operands[1].number)) {
		place->base = base->operands[0];
	} else if (base->op == IR_ADDRESS && place->space == IR_POINTER &&
	           is_stable(folder, base->place.base) && shift_place(place, base->place.offset)) {
		place->space = base->place.space;
		place->base = base->place.base;
	} else {
		return;
	}
	folder->changed = true;
}

static void put_constant_right(struct ir_instruction *instruction)
{
	bool compares = instruction->op == IR_COMPARE || instruction->op == IR_BRANCH;
	struct ir_value left = instruction->operands[0];
	if (left.kind != IR_CONSTANT || !(compares || ir_has(instruction->op, IR_COMMUTES)))
		return;
	instruction->operands[0] = instruction->operands[1];
	instruction->operands[1] = left;
	instruction->relation = ir_mirror(instruction->relation);
}

static bool is_extended_already(const struct folder *folder, const struct ir_instruction *extend)
{
	const struct ir_instruction *source = definition_of(folder, extend->operands[0]);
	if (source->op != IR_LOAD && source->op != IR_EXTEND)
		return source->op == IR_COMPARE;
	if (source->is_signed == extend->is_signed)
		return source->size <= extend->size;
	return !source->is_signed && source->size < extend->size;
}

/* A test of a comparison's result against 0 becomes that comparison. */
static void fold_test(struct folder *folder, struct ir_instruction *test)
{
	const struct ir_instruction *source = definition_of(folder, test->operands[0]);
	if (source->op != IR_COMPARE || test->relation > IR_UNEQUAL ||
	    !is_constant(test->operands[1], 0) || !is_stable(folder, source->operands[0]) ||
	    !is_stable(folder, source->operands[1]))
		return;
	test->relation = source->relation ^ (test->relation == IR_EQUAL);
	test->operands[0] = source->operands[0];
	test->operands[1] = source->operands[1];
	folder->changed = true;
}

static void fold_power_of_two(struct folder *folder, struct ir_instruction *instruction)
{
	struct ir_value left = instruction->operands[0];
	uint64_t power = instruction->operands[1].number;
	struct ir_value bits = ir_constant(__builtin_ctzll(power));
	if (instruction->op == IR_MUL)
		replace(folder, instruction, IR_SHIFT_LEFT, left, bits);
	else if (instruction->op == IR_DIVIDE && !instruction->is_signed)
		replace(folder, instruction, IR_SHIFT_RIGHT, left, bits);
	else if (instruction->op == IR_REMAINDER && !instruction->is_signed)
		replace(folder, instruction, IR_AND, left, ir_constant((int64_t)(power - 1)));
}

static bool is_identity(const struct folder *folder, const struct ir_instruction *instruction)
{
	switch (instruction->op) {
	case IR_ADD:
	case IR_SUB:
	case IR_OR:
	case IR_XOR:
	case IR_SHIFT_LEFT:
	case IR_SHIFT_RIGHT:
		return is_constant(instruction->operands[1], 0);
	case IR_AND:
		return is_constant(instruction->operands[1], -1);
	case IR_DIVIDE:
		return is_constant(instruction->operands[1], 1);
	case IR_EXTEND:
		return is_extended_already(folder, instruction);
	default:
		return false;
	}
}

static bool has_constant_operands(const struct ir_instruction *instruction)
{
	return instruction->operands[0].kind == IR_CONSTANT &&
	       instruction->operands[1].kind <= IR_CONSTANT;
}

static void fold_arithmetic(struct folder *folder, struct ir_instruction *instruction)
{
	struct ir_value left = instruction->operands[0], right = instruction->operands[1];
	if (has_constant_operands(instruction))
		replace_by_move(folder, instruction,
		                ir_constant(ir_evaluate(instruction, left.number, right.number)));
	else if (is_identity(folder, instruction))
		replace_by_move(folder, instruction, left);
	else if (instruction->op == IR_COMPARE)
		fold_test(folder, instruction);
	else if (right.kind == IR_CONSTANT && __builtin_popcountll(right.number) == 1)
		fold_power_of_two(folder, instruction);
}

static void fold_branch(struct folder *folder, struct ir_instruction *branch)
{
	if (!has_constant_operands(branch)) {
		fold_test(folder, branch);
		return;
	}
	bool taken =
		ir_holds(branch->relation, branch->operands[0].number, branch->operands[1].number);
	*branch = (struct ir_instruction){ .op = taken ? IR_JUMP : IR_NOTHING,
		                           .label = branch->label };
	folder->changed = true;
}

/* A store drops the high bytes anyway. */
static void fold_store(struct folder *folder, struct ir_instruction *store)
{
	const struct ir_instruction *source = definition_of(folder, store->operands[0]);
	if (source->op != IR_EXTEND || source->size < store->size ||
	    !is_stable(folder, source->operands[0]))
		return;
	store->operands[0] = source->operands[0];
	folder->changed = true;
}

static void fold_instruction(struct folder *folder, struct ir_instruction *instruction)
{
	propagate_copies(folder, instruction);
	if (!has_constant_operands(instruction))
		put_constant_right(instruction);
	if (instruction->op == IR_STORE)
		fold_store(folder, instruction);
	if (ir_has(instruction->op, IR_USES_PLACE))
		fold_place(folder, &instruction->place);
	else if (instruction->op == IR_BRANCH)
		fold_branch(folder, instruction);
	else if (instruction->op != IR_MOVE && ir_has(instruction->op, IR_ARITHMETIC))
		fold_arithmetic(folder, instruction);
	if (instruction->result.kind && is_stable(folder, instruction->result))
		folder->temps[instruction->result.number].definition = instruction;
}

bool ir_fold(struct ir_function *function)
{
	struct folder folder = { .temps = xcalloc(function->temp_count + 1, sizeof(struct temp)) };
	bool *label_reached = xcalloc(function->label_count + 1, sizeof(bool));
	vec_for_each(instruction, &function->code)
		if (instruction->result.kind)
			folder.temps[instruction->result.number].definition_count++;
	bool reached = true;
	vec_for_each(instruction, &function->code) {
		reached |= instruction->op == IR_LABEL && label_reached[instruction->label];
		if (!reached) {
			instruction->op = IR_NOTHING;
			continue;
		}
		fold_instruction(&folder, instruction);
		if (ir_has(instruction->op, IR_GOES_TO))
			label_reached[instruction->label] = true;
		reached = !ir_has(instruction->op, IR_NEVER_NEXT);
	}
	free(folder.temps);
	free(label_reached);
	return ir_compact(function) || folder.changed;
}
