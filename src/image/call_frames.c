/* Runs call frame instructions. */
#include "image/call_frames.h"

#include <sys/param.h>

#include "image/frame_reader.h"

struct machine {
	const struct frame_program *program;
	struct reader rules;
	struct call_frame now, first, saved[8];
	size_t saved_count;
};

/* Anything that does not fit is as good as out of reach. */
static int32_t narrow(uint64_t value)
{
	return (int64_t)value == (int32_t)value ? (int32_t)value : INT32_MAX;
}

static uint8_t read_column_number(struct reader *rules)
{
	uint64_t number = read_leb128(rules, false);
	return MIN(number, COLUMN_COUNT);
}

static bool accept(struct reader *expression, uint8_t operation)
{
	return expression->bytes.left && *expression->bytes.next == operation &&
	       cursor_take(&expression->bytes, 1);
}

static bool accept_register(struct reader *expression, uint8_t *column, int32_t *offset)
{
	for (int each = 0; each < COLUMN_COUNT; each++) {
		if (accept(expression, DW_OP_breg0 + each)) {
			*column = each;
			*offset = narrow(read_leb128(expression, true));
			return true;
		}
	}
	return false;
}

static bool accept_all(struct reader *expression, const uint8_t *operations, size_t count)
{
	return expression->bytes.left >= count &&
	       memcmp(expression->bytes.next, operations, count) == 0 &&
	       cursor_take(&expression->bytes, count);
}

/* + (((pc & 15) >= N) << 3) */
static bool accept_plt_term(struct reader *expression, struct frame_address *address)
{
	static const uint8_t before[] = { DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and };
	static const uint8_t after[] = { DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus };
	if (!accept_all(expression, before, sizeof before))
		return false;
	address->extra = (int32_t)cursor_uint(&expression->bytes, 1) - DW_OP_lit0;
	return accept_all(expression, after, sizeof after);
}

static bool accept_load(struct reader *expression, struct frame_address *address)
{
	static const uint8_t scaled[] = { DW_OP_lit8, DW_OP_mul, DW_OP_plus };
	int32_t offset;
	if (accept_register(expression, &address->index, &offset) &&
	    (offset || !accept_all(expression, scaled, sizeof scaled)))
		return false;
	if (!accept(expression, DW_OP_deref))
		return false;
	if (accept(expression, DW_OP_plus_uconst))
		address->extra = narrow(read_leb128(expression, false));
	return true;
}

static struct frame_address read_address_expression(struct reader *rules)
{
	struct reader expression = take_reader(rules, read_leb128(rules, false));
	struct frame_address address = { .form = ADDRESS_OTHER, .index = COLUMN_COUNT };
	if (!accept_register(&expression, &address.base, &address.offset))
		return address;
	if (!expression.bytes.left)
		address.form = ADDRESS_SUM;
	else if (accept_plt_term(&expression, &address))
		address.form = ADDRESS_IN_PLT;
	else if (accept_load(&expression, &address))
		address.form = ADDRESS_LOADED;
	if (expression.bytes.left || expression.bytes.failed)
		address.form = ADDRESS_OTHER;
	return address;
}

static struct column read_column_expression(struct reader *rules)
{
	struct reader expression = take_reader(rules, read_leb128(rules, false));
	struct column column = { .rule = COLUMN_AT_REGISTER };
	if (!accept_register(&expression, &column.base, &column.offset) || expression.bytes.left)
		column.rule = COLUMN_OTHER;
	return column;
}

static int32_t read_offset(struct machine *machine, bool is_signed)
{
	return narrow(read_leb128(&machine->rules, is_signed) *
	              (uint64_t)machine->program->data_alignment);
}

static void run_column_rule(struct machine *machine, uint8_t rule, uint8_t number)
{
	struct reader *rules = &machine->rules;
	struct column column = { .rule = COLUMN_OTHER };
	switch (rule) {
	case DW_CFA_offset:
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		column.rule = COLUMN_AT_OFFSET;
		column.offset = read_offset(machine, rule == DW_CFA_offset_extended_sf);
		break;
	case DW_CFA_restore:
	case DW_CFA_restore_extended:
		column = machine->first.columns[number % COLUMN_COUNT];
		break;
	case DW_CFA_undefined:
		column.rule = COLUMN_UNDEFINED;
		break;
	case DW_CFA_same_value:
		column.rule = COLUMN_UNCHANGED;
		break;
	case DW_CFA_register:
		column.rule = COLUMN_IN_REGISTER;
		column.base = read_column_number(rules);
		break;
	case DW_CFA_expression:
		column = read_column_expression(rules);
		break;
	case DW_CFA_val_expression:
		read_column_expression(rules);
		break;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		read_leb128(rules, false);
		break;
	default:
		rules->bytes.failed = true;
	}
	if (number < COLUMN_COUNT)
		machine->now.columns[number] = column;
}

static void set_base(struct machine *machine)
{
	machine->now.address.form = ADDRESS_SUM;
	machine->now.address.base = read_column_number(&machine->rules);
}

/* Runs one rule, and returns by how many units it advances the address. */
static uint64_t run_rule(struct machine *machine)
{
	struct reader *rules = &machine->rules;
	uint8_t rule = cursor_uint(&rules->bytes, 1), operand = rule & 0x3f;
	switch (rule & 0xc0 ? rule & 0xc0 : rule) {
	case DW_CFA_advance_loc:
		return operand;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		return cursor_uint(&rules->bytes, 1 << (rule - DW_CFA_advance_loc1));
	case DW_CFA_offset:
	case DW_CFA_restore:
		run_column_rule(machine, rule & 0xc0, operand);
		break;
	case DW_CFA_def_cfa_register:
		set_base(machine);
		break;
	case DW_CFA_def_cfa:
		set_base(machine);
		/* fall through */
	case DW_CFA_def_cfa_offset:
		machine->now.address.offset = narrow(read_leb128(rules, false));
		break;
	case DW_CFA_def_cfa_sf:
		set_base(machine);
		/* fall through */
	case DW_CFA_def_cfa_offset_sf:
		machine->now.address.offset = read_offset(machine, true);
		break;
	case DW_CFA_def_cfa_expression:
		machine->now.address = read_address_expression(rules);
		break;
	case DW_CFA_remember_state:
		if (machine->saved_count < ARRAY_LENGTH(machine->saved))
			machine->saved[machine->saved_count++] = machine->now;
		else
			rules->bytes.failed = true;
		break;
	case DW_CFA_restore_state:
		if (machine->saved_count)
			machine->now = machine->saved[--machine->saved_count];
		break;
	case DW_CFA_GNU_args_size:
		read_leb128(rules, false);
		break;
	case DW_CFA_nop:
		break;
	default:
		run_column_rule(machine, rule, read_column_number(rules));
	}
	return 0;
}

static bool has_rules(const struct machine *machine)
{
	return machine->rules.bytes.left && !machine->rules.bytes.failed;
}

bool frame_program_run(const struct frame_program *program, call_frame_visitor *visit,
                       void *context)
{
	struct machine machine;
	machine.program = program;
	machine.saved_count = 0;
	machine.first = (struct call_frame){
		.address = { ADDRESS_SUM, STACK_POINTER_COLUMN, .offset = RETURN_ADDRESS_SIZE },
		.columns[RETURN_ADDRESS_COLUMN] = { COLUMN_AT_OFFSET, 0, -RETURN_ADDRESS_SIZE },
	};
	machine.now = machine.first;
	for (machine.rules = (struct reader){ program->first_rules, 0 }; has_rules(&machine);)
		run_rule(&machine);
	if (machine.rules.bytes.failed)
		return false;
	machine.first = machine.now;
	machine.rules.bytes = program->rules;
	for (uint64_t at = program->range.start; at < program->range.end;) {
		uint64_t size = program->range.end - at;
		if (has_rules(&machine)) {
			uint64_t advance = run_rule(&machine) * program->code_alignment;
			size = MIN(size, advance);
		}
		if (machine.rules.bytes.failed)
			return false;
		if (size && !visit(context, (struct image_range){ at, at + size }, &machine.now))
			break;
		at += size;
	}
	return true;
}
