/* Linear scan. Branches only go forward, so a temporary lives at most from its first definition to
 * its last use. The first free register is taken, since the caller must save each that is used. */
#include "x86_64/codegen/allocate.h"

const enum reg argument_regs[IR_OPERANDS_MAX] = { RDI, RSI, RDX, RCX, R8, R9 };

static const enum reg preferred_regs[] = { RAX, RCX, RDX, RSI, RDI, R8, R9,
	                                   RBX, RBP, R12, R13, R14, R15 };

struct life {
	bool begun;
	size_t first, last;
	uint32_t destroyed; /* by the instructions that it outlives */
	enum reg wish;
};

struct scan {
	const struct ir_function *function;
	struct life *lives;
	struct allocation result;
	/* The last instruction that needs what each holds. */
	size_t reg_busy_until[REG_COUNT];
	VEC(size_t) slot_busy_until;
};

static uint32_t destroyed_by(const struct ir_instruction *instruction, bool rare)
{
	switch (instruction->op) {
	case IR_CALL:
		return rare ? 0 : CALLER_SAVED_REGS;
	case IR_DIVIDE:
	case IR_REMAINDER:
	case IR_CLOCK:
		return REG_BIT(RAX) | REG_BIT(RDX);
	case IR_SHIFT_LEFT:
	case IR_SHIFT_RIGHT:
		return instruction->operands[1].kind == IR_CONSTANT ? 0 : REG_BIT(RCX);
	default:
		return 0;
	}
}

/* `destroyed_at` holds, for each register, the last earlier instruction that destroyed it. */
static void extend_life(struct life *life, size_t at, const size_t *destroyed_at)
{
	if (!life->begun)
		*life = (struct life){ .begun = true, .first = at, .wish = NO_REG };
	life->last = at;
	for (enum reg reg = 0; reg < REG_COUNT; reg++)
		if (destroyed_at[reg] > life->first)
			life->destroyed |= REG_BIT(reg);
}

static void measure_lives(struct scan *scan)
{
	size_t destroyed_at[REG_COUNT] = { 0 };
	bool rare = false;
	for (size_t at = 0; at < scan->function->code.count; at++) {
		struct ir_instruction instruction = scan->function->code.items[at];
		struct ir_value *uses[IR_OPERANDS_MAX + 1];
		rare = instruction.op == IR_LABEL ? instruction.is_rare : rare;
		bool calls = instruction.op == IR_CALL && !rare;
		scan->result.calls |= calls;
		for (size_t i = ir_uses(&instruction, uses); i--;) {
			if (uses[i]->kind != IR_TEMP)
				continue;
			extend_life(&scan->lives[uses[i]->number], at, destroyed_at);
			if (calls && i < IR_OPERANDS_MAX)
				scan->lives[uses[i]->number].wish = argument_regs[i];
		}
		if (instruction.result.kind)
			extend_life(&scan->lives[instruction.result.number], at, destroyed_at);
		for (uint32_t left = destroyed_by(&instruction, rare); left; left &= left - 1)
			destroyed_at[__builtin_ctz(left)] = at;
	}
}

static bool fits(const struct scan *scan, const struct life *life, enum reg reg)
{
	return reg < REG_COUNT && !(life->destroyed & REG_BIT(reg)) &&
	       scan->reg_busy_until[reg] <= life->first;
}

static enum reg choose_reg(const struct scan *scan, const struct life *life)
{
	if (fits(scan, life, life->wish))
		return life->wish;
	struct ir_value left = scan->function->code.items[life->first].operands[0];
	if (left.kind == IR_TEMP) {
		struct operand home = scan->result.homes[left.number];
		if (!home.is_memory && fits(scan, life, home.base))
			return home.base;
	}
	for (size_t i = 0; i < ARRAY_LENGTH(preferred_regs); i++)
		if (fits(scan, life, preferred_regs[i]))
			return preferred_regs[i];
	return NO_REG;
}

static struct operand take_home(struct scan *scan, const struct life *life)
{
	enum reg reg = choose_reg(scan, life);
	if (reg != NO_REG) {
		scan->reg_busy_until[reg] = life->last;
		scan->result.used_regs |= REG_BIT(reg);
		return in_reg(reg);
	}
	for (size_t slot = 0;; slot++) {
		if (slot == scan->slot_busy_until.count)
			vec_push(&scan->slot_busy_until, 0);
		if (scan->slot_busy_until.items[slot] <= life->first) {
			scan->slot_busy_until.items[slot] = life->last;
			return at_reg(RSP, (int32_t)(slot * 8));
		}
	}
}

struct allocation allocate_registers(const struct ir_function *function)
{
	struct scan scan = {
		.function = function,
		.lives = xcalloc(function->temp_count + 1, sizeof(struct life)),
		.result.homes = xcalloc(function->temp_count + 1, sizeof(struct operand)),
	};
	measure_lives(&scan);
	for (size_t at = 0; at < function->code.count; at++) {
		struct ir_value result = function->code.items[at].result;
		if (result.kind && scan.lives[result.number].first == at)
			scan.result.homes[result.number] =
				take_home(&scan, &scan.lives[result.number]);
	}
	scan.result.slot_count = scan.slot_busy_until.count;
	vec_deinit(&scan.slot_busy_until);
	free(scan.lives);
	return scan.result;
}
