#include "x86_64/unwind/shape.h"

#include <Zydis/Zydis.h>

#include "x86_64/unwind/rows.h"

#define DEPTH_MAX (1 << 28)

static const struct register_place on_top = { PLACE_IN_FRAME, -1 };

struct frame_shape shape_at_entry(void)
{
	return (struct frame_shape){ WORD, DEPTH_UNKNOWN, .return_address = on_top };
}

/* UREG_COUNT for anything but a general register, or a part of one. */
static enum ureg ureg_of(ZydisRegister part)
{
	static const uint8_t registers[] = { UREG_RAX, UREG_RCX, UREG_RDX, UREG_RBX,
		                             UREG_RSP, UREG_RBP, UREG_RSI, UREG_RDI,
		                             UREG_R8,  UREG_R9,  UREG_R10, UREG_R11,
		                             UREG_R12, UREG_R13, UREG_R14, UREG_R15 };
	size_t number = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part) -
	                ZYDIS_REGISTER_RAX;
	return number < sizeof registers ? registers[number] : UREG_COUNT;
}

static enum ureg register_in(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? ureg_of(operand->reg.value)
	                                                    : UREG_COUNT;
}

static int32_t deepen(int32_t depth, int64_t by)
{
	bool is_known = depth != DEPTH_UNKNOWN && by > -DEPTH_MAX && by < DEPTH_MAX &&
	                depth + by > -DEPTH_MAX && depth + by < DEPTH_MAX;
	return is_known ? (int32_t)(depth + by) : DEPTH_UNKNOWN;
}

static int32_t depth_in(const struct frame_shape *shape, enum ureg index)
{
	if (index == UREG_SP)
		return shape->stack_depth;
	return index == UREG_FP ? shape->frame_depth : DEPTH_UNKNOWN;
}

/* Of the address of a memory operand. */
static int32_t depth_at(const struct frame_shape *shape, const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index != ZYDIS_REGISTER_NONE)
		return DEPTH_UNKNOWN;
	return deepen(depth_in(shape, ureg_of(operand->mem.base)), -operand->mem.disp.value);
}

static void assign(struct frame_shape *shape, enum ureg index, int32_t depth)
{
	if (index == UREG_SP)
		shape->stack_depth = depth;
	if (index == UREG_FP)
		shape->frame_depth = depth;
	if (index < UREGS_KEPT && shape->kept[index].kind == PLACE_UNCHANGED)
		shape->kept[index].kind = PLACE_LOST;
}

static void store(struct frame_shape *shape, enum ureg index, int32_t depth)
{
	if (depth == WORD)
		shape->return_address = on_top;
	else if (index < UREGS_KEPT && depth != DEPTH_UNKNOWN &&
	         shape->kept[index].kind == PLACE_UNCHANGED)
		shape->kept[index] = place_in_memory(PLACE_IN_FRAME, -depth);
}

static void load(struct frame_shape *shape, enum ureg index, int32_t depth)
{
	assign(shape, index, DEPTH_UNKNOWN);
	if (index < UREGS_KEPT && shape->kept[index].kind == PLACE_IN_FRAME &&
	    shape->kept[index].at * -WORD == depth)
		shape->kept[index] = (struct register_place){ PLACE_UNCHANGED, 0 };
}

/* vfork keeps its return address in a register, out of the child's way. */
static void pop(struct frame_shape *shape, enum ureg index)
{
	int32_t depth = shape->stack_depth;
	shape->stack_depth = deepen(depth, -WORD);
	load(shape, index, depth);
	if (depth == WORD)
		shape->return_address = (struct register_place){ PLACE_IN_REGISTER, (int8_t)index };
}

static bool move(struct frame_shape *shape, const ZydisDecodedOperand *to,
                 const ZydisDecodedOperand *from)
{
	if (to->size != 8 * WORD)
		return false;
	if (to->type == ZYDIS_OPERAND_TYPE_MEMORY)
		store(shape, register_in(from), depth_at(shape, to));
	else if (from->type == ZYDIS_OPERAND_TYPE_MEMORY)
		load(shape, register_in(to), depth_at(shape, from));
	else
		assign(shape, register_in(to), depth_in(shape, register_in(from)));
	return true;
}

/* False if all that it does to a register is to spoil it. */
static bool follow(struct frame_shape *shape, ZydisMnemonic mnemonic,
                   const ZydisDecodedOperand *operands)
{
	const enum ureg first = register_in(&operands[0]);
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
	case ZYDIS_MNEMONIC_RET:
		return true;
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFQ:
		shape->stack_depth = deepen(shape->stack_depth, WORD);
		store(shape, first, shape->stack_depth);
		return true;
	case ZYDIS_MNEMONIC_POP:
		pop(shape, first);
		return true;
	case ZYDIS_MNEMONIC_POPFQ:
		pop(shape, UREG_COUNT);
		return true;
	case ZYDIS_MNEMONIC_LEAVE:
		shape->stack_depth = shape->frame_depth;
		pop(shape, UREG_FP);
		return true;
	case ZYDIS_MNEMONIC_MOV:
		return move(shape, &operands[0], &operands[1]);
	case ZYDIS_MNEMONIC_LEA:
		assign(shape, first, depth_at(shape, &operands[1]));
		return true;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		if (operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return false;
		assign(shape, first,
		       deepen(depth_in(shape, first),
		              operands[1].imm.value.s * (mnemonic == ZYDIS_MNEMONIC_SUB ? 1 : -1)));
		return true;
	case ZYDIS_MNEMONIC_XOR:
		/* That is how the ABI marks the outermost frame. */
		shape->is_bottom |= first == UREG_FP && register_in(&operands[1]) == UREG_FP &&
		                    shape->kept[UREG_FP].kind == PLACE_UNCHANGED;
		return false;
	default:
		return false;
	}
}

void shape_advance(struct frame_shape *shape, struct cursor code)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(
		    ZydisDecoderDecodeFull(&decoder, code.next, code.left, &info, operands)) ||
	    !info.operand_count || follow(shape, info.mnemonic, operands))
		return;
	for (size_t i = 0; i < info.operand_count; i++)
		if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			assign(shape, register_in(&operands[i]), DEPTH_UNKNOWN);
}

struct unwind_rule shape_rule(const struct frame_shape *shape)
{
	if (shape->is_bottom)
		return (struct unwind_rule){ .kind = RULE_BOTTOM };
	/* A true frame pointer holds however much has been pushed on the way here. */
	bool uses_stack = shape->stack_depth != DEPTH_UNKNOWN && shape->frame_depth != 2 * WORD;
	struct unwind_rule rule = { .kind = RULE_GENERAL,
		                    .base = uses_stack ? UREG_SP : UREG_FP,
		                    .offset = uses_stack ? shape->stack_depth : shape->frame_depth,
		                    .is_inferred = true,
		                    .return_address = shape->return_address };
	memcpy(rule.kept, shape->kept, sizeof rule.kept);
	return rule.offset < 0 ? (struct unwind_rule){ .kind = RULE_FRAME_POINTER } : rule;
}
