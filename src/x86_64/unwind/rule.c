/* Turns a row of DWARF's table into a rule. */
#include "x86_64/unwind/rows.h"

/* Where a signal frame's context has the stack pointer. */
#define CONTEXT_STACK_POINTER 160

static const uint8_t registers[COLUMN_COUNT + 1] = {
	UREG_RAX, UREG_RDX, UREG_RCX, UREG_RBX, UREG_RSI, UREG_RDI, UREG_RBP, UREG_RSP, UREG_R8,
	UREG_R9,  UREG_R10, UREG_R11, UREG_R12, UREG_R13, UREG_R14, UREG_R15, UREG_RIP, UREG_COUNT,
};

struct register_place place_in_memory(enum place_kind kind, int32_t offset)
{
	if (offset % WORD || offset / WORD != (int8_t)(offset / WORD))
		return (struct register_place){ PLACE_LOST, 0 };
	return (struct register_place){ kind, (int8_t)(offset / WORD) };
}

static struct register_place place_of(const struct column *column)
{
	if (column->rule == COLUMN_UNCHANGED)
		return (struct register_place){ PLACE_UNCHANGED, 0 };
	if (column->rule == COLUMN_AT_OFFSET)
		return place_in_memory(PLACE_IN_FRAME, column->offset);
	if (column->rule == COLUMN_AT_REGISTER && column->base == FRAME_POINTER_COLUMN)
		return place_in_memory(PLACE_BY_FRAME_POINTER, column->offset);
	if (column->rule == COLUMN_IN_REGISTER)
		return (struct register_place){ PLACE_IN_REGISTER,
			                        (int8_t)registers[column->base] };
	return (struct register_place){ PLACE_LOST, 0 };
}

static bool is_plain(const struct unwind_rule *rule)
{
	for (int i = 0; i < UREGS_KEPT; i++)
		if (rule->kept[i].kind != PLACE_UNCHANGED && rule->kept[i].kind != PLACE_IN_FRAME)
			return false;
	return rule->return_address.kind == PLACE_IN_FRAME && rule->return_address.at == -1 &&
	       rule->stack_pointer.kind == PLACE_UNCHANGED;
}

struct unwind_rule rule_for_frame(const struct call_frame *frame, bool is_signal_frame)
{
	const struct frame_address *address = &frame->address;
	if (frame->columns[RETURN_ADDRESS_COLUMN].rule == COLUMN_UNDEFINED)
		return (struct unwind_rule){ .kind = RULE_BOTTOM };
	if (is_signal_frame && address->form == ADDRESS_LOADED &&
	    address->offset == CONTEXT_STACK_POINTER)
		return (struct unwind_rule){ .kind = RULE_SIGNAL };
	if (address->form == ADDRESS_OTHER || address->extra != (int16_t)address->extra)
		return (struct unwind_rule){ .kind = RULE_FRAME_POINTER };

	struct unwind_rule rule = {
		.offset = address->offset,
		.base = registers[address->base],
		.return_address = place_of(&frame->columns[RETURN_ADDRESS_COLUMN]),
		.stack_pointer = place_of(&frame->columns[STACK_POINTER_COLUMN]),
	};
	for (int column = 0; column < COLUMN_COUNT; column++) {
		if (registers[column] < UREGS_KEPT &&
		    frame->columns[column].rule != COLUMN_UNCHANGED) {
			rule.kept[registers[column]] = place_of(&frame->columns[column]);
			rule.changed |= UREG_BIT(registers[column]);
		}
	}
	if (address->form == ADDRESS_SUM) {
		rule.kind = is_plain(&rule) ? RULE_PLAIN : RULE_GENERAL;
		return rule;
	}
	rule.kind = address->form == ADDRESS_LOADED ? RULE_LOADED : RULE_PLT;
	rule.index = registers[address->index];
	rule.extra = (int16_t)address->extra;
	return rule;
}
