#include "x86_64/rewrite/instruction.h"

#include <Zydis/Zydis.h>

#include "x86_64/rewrite/common.h"

static ZydisDecoder quick_decoder, full_decoder;

__attribute__((constructor)) static void set_up_decoders(void)
{
	ZydisDecoderInit(&full_decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	quick_decoder = full_decoder;
	ZydisDecoderEnableMode(&quick_decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
}

static void classify_transfer(const ZydisDecodedInstruction *in, struct instruction *out)
{
	bool is_direct = in->raw.imm[0].is_relative;
	if (in->mnemonic == ZYDIS_MNEMONIC_RET)
		out->flow = FLOW_RETURN;
	else if (in->mnemonic == ZYDIS_MNEMONIC_JMP)
		out->flow = is_direct ? FLOW_JUMP : FLOW_JUMP_INDIRECT;
	else
		out->flow = is_direct ? FLOW_CALL : FLOW_CALL_INDIRECT;
	if (in->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		out->traits |= IS_IMPLAUSIBLE;
	/* Moved, such a call would fault with its return address already pushed. */
	bool reads_pointer = out->flow == FLOW_CALL_INDIRECT && in->raw.modrm.mod != 3;
	if ((reads_pointer && !out->relative_size) || (!is_direct && in->address_width != 64))
		out->traits |= IS_IMMOVABLE;
}

static void classify(const ZydisDecodedInstruction *in, struct instruction *out)
{
	switch (in->mnemonic) {
	case ZYDIS_MNEMONIC_RET:
	case ZYDIS_MNEMONIC_JMP:
	case ZYDIS_MNEMONIC_CALL:
		classify_transfer(in, out);
		break;
	case ZYDIS_MNEMONIC_SYSCALL:
		out->flow = FLOW_SYSCALL;
		out->traits |= IS_IMMOVABLE;
		break;
	case ZYDIS_MNEMONIC_INT3:
		out->traits |= IS_FILLER;
		/* fall through */
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		out->flow = FLOW_TRAP;
		out->traits |= IS_IMMOVABLE;
		break;
	case ZYDIS_MNEMONIC_NOP:
		out->traits |= in->opcode == 0x90 || in->opcode == 0x1f ? IS_FILLER : 0;
		break;
	case ZYDIS_MNEMONIC_ENDBR64:
		out->traits |= IS_ENDBR | IS_IMMOVABLE;
		break;
	case ZYDIS_MNEMONIC_LEA:
		out->traits |= IS_LEA;
		break;
	case ZYDIS_MNEMONIC_XBEGIN:
		out->flow = FLOW_BRANCH;
		/* fall through */
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_SYSENTER:
		out->traits |= IS_IMMOVABLE;
		break;
	default:
		if (in->raw.imm[0].is_relative) {
			out->flow = FLOW_BRANCH;
			out->condition = in->opcode & 0x0f;
			out->traits |= (in->opcode & 0xf0) == 0xe0 ? IS_COUNTING_BRANCH : 0;
		}
	}
}

static bool is_implausible(const ZydisDecodedInstruction *in)
{
	switch (in->mnemonic) {
	case ZYDIS_MNEMONIC_CLI:
	case ZYDIS_MNEMONIC_STI:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_CLTS:
	case ZYDIS_MNEMONIC_INVD:
	case ZYDIS_MNEMONIC_WBINVD:
	case ZYDIS_MNEMONIC_SYSRET:
		return true;
	default:
		return in->meta.category == ZYDIS_CATEGORY_IO ||
		       in->meta.category == ZYDIS_CATEGORY_IOSTRINGOP;
	}
}

static void find_target(const ZydisDecodedInstruction *in, struct instruction *out)
{
	if (in->raw.imm[0].is_relative) {
		out->target = instruction_end(out) + in->raw.imm[0].value.s;
		out->relative_at = in->raw.imm[0].offset;
		out->relative_size = in->raw.imm[0].size / 8;
	} else if (in->raw.disp.size == 32 && in->raw.modrm.mod == 0 && in->raw.modrm.rm == 5) {
		out->target = instruction_end(out) + in->raw.disp.value;
		out->relative_at = in->raw.disp.offset;
		out->relative_size = 4;
		out->traits |= in->address_width == 64 ? 0 : IS_IMMOVABLE;
	} else if (in->raw.imm[0].size >= 32) {
		out->target = in->raw.imm[0].value.u;
	} else if (in->raw.disp.size >= 32) {
		out->target = in->raw.disp.value;
	}
}

bool instruction_decode_any(const uint8_t *bytes, size_t size, uint64_t address,
                            struct instruction *out)
{
	ZydisDecodedInstruction in;
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&quick_decoder, NULL, bytes, size, &in)))
		return false;
	*out = (struct instruction){ .address = address, .length = in.length };
	find_target(&in, out);
	classify(&in, out);
	out->traits |= is_implausible(&in) ? IS_IMPLAUSIBLE : 0;
	return true;
}

bool instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
                        struct instruction *out)
{
	return common_decode(bytes, size, address, out) ||
	       instruction_decode_any(bytes, size, address, out);
}

static enum reg general_register(ZydisRegister reg)
{
	if (reg == ZYDIS_REGISTER_RIP)
		return RIP;
	reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	return reg >= ZYDIS_REGISTER_RAX && reg <= ZYDIS_REGISTER_R15
	               ? (enum reg)(reg - ZYDIS_REGISTER_RAX)
	               : NO_REG;
}

static struct operand convert_operand(const ZydisDecodedOperand *in)
{
	if (in->type != ZYDIS_OPERAND_TYPE_MEMORY)
		return in_reg(in->type == ZYDIS_OPERAND_TYPE_REGISTER
		                      ? general_register(in->reg.value)
		                      : NO_REG);
	struct operand out = at_reg(general_register(in->mem.base), (int32_t)in->mem.disp.value);
	out.index = general_register(in->mem.index);
	out.scale = in->mem.scale ? in->mem.scale : 1;
	if (in->mem.segment == ZYDIS_REGISTER_FS || in->mem.segment == ZYDIS_REGISTER_GS)
		out.segment = in->mem.segment == ZYDIS_REGISTER_FS ? SEGMENT_FS : SEGMENT_GS;
	return out;
}

/* For an instruction that writes 32 or 64 bits of the register `out->to`. */
static enum operation name_operation(ZydisMnemonic mnemonic, const ZydisDecodedOperand *source,
                                     struct effects *out)
{
	struct operand from = out->operand;
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVSXD:
		if (source->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return OPERATION_COPY;
		out->constant = source->imm.value.s;
		return OPERATION_CONSTANT;
	case ZYDIS_MNEMONIC_SHL:
		if (source->type != ZYDIS_OPERAND_TYPE_IMMEDIATE || source->imm.value.u >= 32)
			return OPERATION_OTHER;
		out->constant = source->imm.value.s;
		return OPERATION_SHIFT;
	case ZYDIS_MNEMONIC_XOR:
		return !from.is_memory && from.base == out->to ? OPERATION_CONSTANT
		                                               : OPERATION_OTHER;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		out->terms[0] = out->to;
		out->terms[1] = from.is_memory ? NO_REG : from.base;
		return OPERATION_SUM;
	case ZYDIS_MNEMONIC_LEA:
		if (from.base >= REG_COUNT && from.index == NO_REG)
			return OPERATION_ADDRESS;
		out->terms[0] = from.base;
		out->terms[1] = from.index;
		return OPERATION_SUM;
	default:
		return OPERATION_OTHER;
	}
}

struct effects instruction_effects_any(const uint8_t *bytes, size_t length)
{
	struct effects out = { .to = NO_REG, .operand = in_reg(NO_REG) };
	ZydisDecodedInstruction in;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&full_decoder, bytes, length, &in, operands))) {
		out.written = UINT32_MAX;
		return out;
	}
	for (size_t i = 0; i < in.operand_count; i++) {
		struct operand operand = convert_operand(&operands[i]);
		if (!operand.is_memory && operand.base < REG_COUNT &&
		    (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			out.written |= REG_BIT(operand.base);
		if (i < in.operand_count_visible && !out.operand.is_memory)
			out.operand = operand;
	}
	out.accesses_memory = out.operand.is_memory && in.mnemonic != ZYDIS_MNEMONIC_LEA &&
	                      in.mnemonic != ZYDIS_MNEMONIC_NOP;
	if (in.operand_count_visible == 2 && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    operands[0].size >= 32) {
		out.to = general_register(operands[0].reg.value);
		out.operation = name_operation(in.mnemonic, &operands[1], &out);
	}
	return out;
}

struct effects instruction_effects(const uint8_t *bytes, size_t length)
{
	struct effects out;
	return common_effects(bytes, length, &out) ? out : instruction_effects_any(bytes, length);
}
