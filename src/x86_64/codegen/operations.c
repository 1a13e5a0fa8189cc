/* Machine code for the instructions that compute, load and store. Each reads all its operands
 * before it writes its result, which may share a home with any of them. */
#include "x86_64/codegen/emitter.h"

#include "abi/area.h"

enum {
	OPCODE_TEST = 0x85,
	OPCODE_MULTIPLY = 0x0faf,
	OPCODE_MULTIPLY_CONSTANT = 0x69,
	OPCODE_SHIFT_CONSTANT = 0xc1,
	OPCODE_SHIFT_CL = 0xd3,
	OPCODE_UNARY = 0xf7,
	OPCODE_SET_IF = 0x0f90,
	OPCODE_BIT_SCAN_REVERSE = 0x0fbd,
	OPCODE_EXCHANGE_ADD = 0x0fc1,
	OPCODE_SHIFT_RIGHT_DOUBLE = 0x0fac,
	OPCODE_MOVE_IF = 0x0f40,
	PREFIX_LOCK = 0xf0,
};

static bool is_immediate(struct ir_value value)
{
	return value.kind == IR_CONSTANT && value.number == (int32_t)value.number;
}

static enum reg written(struct emitter *emitter, enum reg reg)
{
	emitter->written_regs |= REG_BIT(reg);
	return reg;
}

struct operand emitter_home(const struct emitter *emitter, struct ir_value value)
{
	if (value.kind == IR_SLOT)
		return at_gs((int32_t)value.number);
	struct operand home = emitter->allocation.homes[value.number];
	if (home.is_memory)
		home.displacement += emitter->pushed;
	return home;
}

enum reg emitter_reg(const struct emitter *emitter, struct ir_value value)
{
	if (value.kind != IR_TEMP || emitter_home(emitter, value).is_memory)
		return NO_REG;
	return emitter_home(emitter, value).base;
}

void emit_load(struct emitter *emitter, enum reg to, struct ir_value value)
{
	if (value.kind == IR_CONSTANT)
		encode_constant(emitter->out, written(emitter, to), value.number);
	else if (emitter_reg(emitter, value) != to)
		encode_load(emitter->out, written(emitter, to), emitter_home(emitter, value), 8,
		            false);
}

void emit_result(struct emitter *emitter, struct ir_value result, enum reg from)
{
	if (emitter_reg(emitter, result) != from)
		encode_store(emitter->out, emitter_home(emitter, result), from, 8);
}

static enum reg in_some_reg(struct emitter *emitter, struct ir_value value, enum reg scratch)
{
	if (emitter_reg(emitter, value) != NO_REG)
		return emitter_reg(emitter, value);
	emit_load(emitter, scratch, value);
	return scratch;
}

static struct operand as_operand(struct emitter *emitter, struct ir_value value, enum reg scratch)
{
	if (value.kind == IR_CONSTANT)
		return in_reg(in_some_reg(emitter, value, scratch));
	return emitter_home(emitter, value);
}

/* The register in which to compute `result`. */
static enum reg work_reg(struct emitter *emitter, struct ir_value result)
{
	enum reg reg = emitter_reg(emitter, result);
	return written(emitter, reg == NO_REG ? VALUE_SCRATCH : reg);
}

static struct operand memory_at(struct emitter *emitter, struct ir_place place)
{
	if (place.space == IR_LITERAL)
		return at_reg(RIP, (int32_t)emitter->literals + place.offset);
	struct operand memory = at_reg(NO_REG, place.offset);
	if (place.base.kind)
		memory.base = in_some_reg(emitter, place.base, OTHER_SCRATCH);
	if (place.space == IR_THREAD)
		memory.segment = SEGMENT_GS;
	return memory;
}

void emit_alu_constant(struct buffer *out, enum alu alu, struct operand to, int32_t constant)
{
	bool is_short = constant == (int8_t)constant;
	encode_modrm(out, is_short ? 0x83 : 0x81, 8, alu, to, is_short ? 1 : 4, constant);
}

static void alu_from(struct buffer *out, enum alu alu, enum reg to, struct operand from)
{
	encode_modrm(out, alu << 3 | 3, 8, to, from, 0, 0);
}

static void emit_alu(struct emitter *emitter, enum alu alu, struct operand to, struct ir_value from,
                     enum reg scratch)
{
	if (is_immediate(from))
		emit_alu_constant(emitter->out, alu, to, (int32_t)from.number);
	else if (to.is_memory)
		encode_modrm(emitter->out, alu << 3 | 1, 8, in_some_reg(emitter, from, scratch), to,
		             0, 0);
	else
		alu_from(emitter->out, alu, to.base, as_operand(emitter, from, scratch));
}

static void emit_multiply(struct emitter *emitter, enum reg to, struct ir_value factor)
{
	if (is_immediate(factor))
		encode_modrm(emitter->out, OPCODE_MULTIPLY_CONSTANT, 8, to, in_reg(to), 4,
		             (int32_t)factor.number);
	else
		encode_modrm(emitter->out, OPCODE_MULTIPLY, 8, to,
		             as_operand(emitter, factor, OTHER_SCRATCH), 0, 0);
}

static void emit_binary(struct emitter *emitter, const struct ir_instruction *instruction)
{
	static const enum alu alus[] = { [IR_ADD] = ALU_ADD,
		                         [IR_SUB] = ALU_SUB,
		                         [IR_AND] = ALU_AND,
		                         [IR_OR] = ALU_OR,
		                         [IR_XOR] = ALU_XOR };
	struct ir_value left = instruction->operands[0], right = instruction->operands[1];
	enum reg work = work_reg(emitter, instruction->result);
	if (emitter_reg(emitter, right) == work && ir_has(instruction->op, IR_COMMUTES)) {
		right = left;
		left = instruction->operands[1];
	} else if (emitter_reg(emitter, right) == work) {
		work = VALUE_SCRATCH;
	}
	emit_load(emitter, work, left);
	if (instruction->op == IR_MUL)
		emit_multiply(emitter, work, right);
	else
		emit_alu(emitter, alus[instruction->op], in_reg(work), right, OTHER_SCRATCH);
	emit_result(emitter, instruction->result, work);
}

static void emit_shift(struct emitter *emitter, const struct ir_instruction *instruction)
{
	unsigned kind = instruction->is_signed ? 7 : 5;
	if (instruction->op == IR_SHIFT_LEFT)
		kind = 4;
	struct ir_value count = instruction->operands[1];
	enum reg work = work_reg(emitter, instruction->result);
	if (count.kind != IR_CONSTANT && (work == RCX || work == emitter_reg(emitter, count)))
		work = VALUE_SCRATCH;
	emit_load(emitter, work, instruction->operands[0]);
	if (count.kind == IR_CONSTANT) {
		encode_modrm(emitter->out, OPCODE_SHIFT_CONSTANT, 8, kind, in_reg(work), 1,
		             (int32_t)(count.number & 63));
	} else {
		emit_load(emitter, RCX, count);
		encode_modrm(emitter->out, OPCODE_SHIFT_CL, 8, kind, in_reg(work), 0, 0);
	}
	emit_result(emitter, instruction->result, work);
}

/* idiv traps on the lowest number divided by -1, so for -1 both operands are negated. */
static void avoid_overflow(struct buffer *out)
{
	emit_alu_constant(out, ALU_CMP, in_reg(VALUE_SCRATCH), -1);
	size_t usual = encode_jump_if(out, CC_NE);
	encode_modrm(out, OPCODE_UNARY, 8, 3, in_reg(RAX), 0, 0);
	encode_constant(out, VALUE_SCRATCH, 1);
	encode_aim_here(out, usual);
}

static void emit_division(struct emitter *emitter, const struct ir_instruction *instruction)
{
	struct ir_value divisor = instruction->operands[1];
	emit_load(emitter, VALUE_SCRATCH, divisor);
	emit_load(emitter, written(emitter, RAX), instruction->operands[0]);
	written(emitter, RDX);
	if (instruction->is_signed && (divisor.kind != IR_CONSTANT || divisor.number == -1))
		avoid_overflow(emitter->out);
	if (instruction->is_signed)
		buffer_append(emitter->out, "\x48\x99", 2); /* cqo */
	else
		encode_constant(emitter->out, RDX, 0);
	encode_modrm(emitter->out, OPCODE_UNARY, 8, instruction->is_signed ? 7 : 6,
	             in_reg(VALUE_SCRATCH), 0, 0);
	emit_result(emitter, instruction->result, instruction->op == IR_DIVIDE ? RAX : RDX);
}

/* As clock_from_ticks and rt_timestamp compute it. */
static void emit_clock(struct emitter *emitter, struct ir_value result)
{
	struct buffer *out = emitter->out;
	struct operand low = in_reg(written(emitter, RAX)), high = in_reg(written(emitter, RDX));
	struct operand last = at_gs(GS_CONTEXT(runtime.last_time));
	buffer_append(out, "\x0f\x31", 2); /* rdtsc */
	encode_modrm(out, OPCODE_SHIFT_CONSTANT, 8, 4, high, 1, 32);
	alu_from(out, ALU_OR, RAX, high);
	alu_from(out, ALU_SUB, RAX, at_gs(GS_CONTEXT(runtime.clock.base_ticks)));
	encode_modrm(out, OPCODE_UNARY, 8, 5, at_gs(GS_CONTEXT(runtime.clock.scale)), 0, 0);
	encode_modrm(out, OPCODE_SHIFT_RIGHT_DOUBLE, 8, RDX, low, 1, 32);
	alu_from(out, ALU_ADD, RAX, at_gs(GS_CONTEXT(runtime.clock.base)));
	encode_load(out, RDX, last, 8, false);
	emit_alu_constant(out, ALU_ADD, high, 1);
	alu_from(out, ALU_CMP, RAX, high);
	encode_modrm(out, OPCODE_MOVE_IF | CC_B, 8, RAX, high, 0, 0);
	encode_store(out, last, RAX, 8);
	emit_result(emitter, result, RAX);
}

enum condition emit_test(struct emitter *emitter, const struct ir_instruction *instruction)
{
	static const enum condition conditions[] = { CC_E,  CC_NE, CC_L,  CC_GE, CC_G,
		                                     CC_LE, CC_B,  CC_AE, CC_A,  CC_BE };
	struct operand left = as_operand(emitter, instruction->operands[0], VALUE_SCRATCH);
	if (!left.is_memory && ir_same(instruction->operands[1], ir_constant(0)))
		encode_modrm(emitter->out, OPCODE_TEST, 8, left.base, left, 0, 0);
	else
		emit_alu(emitter, ALU_CMP, left, instruction->operands[1], OTHER_SCRATCH);
	return conditions[instruction->relation];
}

/* The lane's own address is in the context, since lea ignores segments. */
static void emit_address(struct emitter *emitter, enum reg to, struct ir_place place)
{
	struct operand memory = memory_at(emitter, place);
	struct operand lane = at_gs(GS_CONTEXT(gs_base));
	memory.segment = SEGMENT_NONE;
	if (place.space == IR_THREAD && !place.base.kind) {
		encode_load(emitter->out, to, lane, 8, false);
		memory.base = to;
	}
	encode_lea(emitter->out, to, memory);
	if (place.space == IR_THREAD && place.base.kind)
		alu_from(emitter->out, ALU_ADD, to, lane);
}

static void emit_unary(struct emitter *emitter, const struct ir_instruction *instruction)
{
	struct buffer *out = emitter->out;
	struct ir_value value = instruction->operands[0];
	enum reg work = work_reg(emitter, instruction->result);
	switch (instruction->op) {
	case IR_EXTEND:
		encode_load(out, work, as_operand(emitter, value, work), instruction->size,
		            instruction->is_signed);
		break;
	case IR_HIGHEST_BIT:
		encode_modrm(out, OPCODE_BIT_SCAN_REVERSE, 8, work,
		             as_operand(emitter, value, work), 0, 0);
		break;
	case IR_COMPARE:
		encode_modrm(out, OPCODE_SET_IF | emit_test(emitter, instruction), 1, 0,
		             in_reg(work), 0, 0);
		encode_load(out, work, in_reg(work), 1, false);
		break;
	case IR_PARAMETER:
		encode_store(out, in_reg(work), argument_regs[0], 8);
		break;
	case IR_ADDRESS:
		emit_address(emitter, work, instruction->place);
		break;
	case IR_LOAD:
		encode_load(out, work, memory_at(emitter, instruction->place), instruction->size,
		            instruction->is_signed);
		break;
	default:
		emit_load(emitter, work, value);
	}
	emit_result(emitter, instruction->result, work);
}

static void emit_write(struct emitter *emitter, const struct ir_instruction *instruction)
{
	struct operand memory = memory_at(emitter, instruction->place);
	struct ir_value value = instruction->operands[0];
	int size = instruction->size;
	if (instruction->op == IR_ADD_TO) {
		emit_alu(emitter, ALU_ADD, memory, value, VALUE_SCRATCH);
	} else if (instruction->op == IR_FETCH_ADD) {
		emit_load(emitter, VALUE_SCRATCH, value);
		buffer_put_u8(emitter->out, PREFIX_LOCK);
		encode_modrm(emitter->out, OPCODE_EXCHANGE_ADD - (size == 1), size, VALUE_SCRATCH,
		             memory, 0, 0);
		emit_result(emitter, instruction->result, VALUE_SCRATCH);
	} else if (is_immediate(value)) {
		encode_store_constant(emitter->out, memory, (int32_t)value.number, size);
	} else {
		encode_store(emitter->out, memory, in_some_reg(emitter, value, VALUE_SCRATCH),
		             size);
	}
}

void emit_operation(struct emitter *emitter, const struct ir_instruction *instruction)
{
	enum ir_op op = instruction->op;
	if (op == IR_SHIFT_LEFT || op == IR_SHIFT_RIGHT)
		emit_shift(emitter, instruction);
	else if (op == IR_DIVIDE || op == IR_REMAINDER)
		emit_division(emitter, instruction);
	else if (op == IR_CLOCK)
		emit_clock(emitter, instruction->result);
	else if (op == IR_SUB || ir_has(op, IR_COMMUTES))
		emit_binary(emitter, instruction);
	else if (ir_has(op, IR_WRITES))
		emit_write(emitter, instruction);
	else if (ir_has(op, IR_YIELDS))
		emit_unary(emitter, instruction);
}
