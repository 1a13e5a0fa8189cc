/* Reads and writes a place, wherever it lies. Only the runtime follows a D pointer, so no script
 * can name the address of a plain access. */
#include "ir/place.h"

enum storage {
	STORAGE_WHOLE,   /* a variable or an element that is a scalar or a string */
	STORAGE_DIRECT,  /* in a struct or an array that is a variable */
	STORAGE_ELEMENT, /* in one that is an element of an associative array */
	STORAGE_POINTED,
};

static enum storage storage_of(const struct place *place)
{
	if (!place->variable)
		return STORAGE_POINTED;
	if (!type_is_composite(place->variable->type))
		return STORAGE_WHOLE;
	return place->variable->keys.count ? STORAGE_ELEMENT : STORAGE_DIRECT;
}

static uint32_t size_of(const struct lowering *lowering, const struct place *place)
{
	return type_room(place->type, lowering->program->desc.strsize);
}

static struct ir_place direct_place(struct lowering *lowering, const struct place *place)
{
	struct ir_place start = lower_variable_place(lowering, place->variable);
	if (place->position.kind == IR_CONSTANT)
		return ir_further(start, (int32_t)place->position.number);
	start.base = start.base.kind
	                     ? ir_binary(lowering->function, IR_ADD, start.base, place->position)
	                     : place->position;
	return start;
}

/* `third` is absent for the routines that copy, and `second` too for the one that copies out. */
static struct ir_value call_part(struct lowering *lowering, enum ir_routine routine,
                                 const struct place *place, struct ir_value second,
                                 struct ir_value third)
{
	uint64_t shape = ARRAY_PART(0, size_of(lowering, place), place->variable->type->size);
	struct ir_value part =
		ir_binary(lowering->function, IR_ADD, place->position, ir_constant((int64_t)shape));
	return call_array(lowering, routine, place, part, second, third);
}

/* Stores (old & kept) + amount, and yields the old value. */
static struct ir_value change_part(struct lowering *lowering, const struct place *place,
                                   uint64_t kept, struct ir_value amount)
{
	struct ir_value old = call_part(lowering, IR_ROUTINE_ARRAY_CHANGE, place,
	                                ir_constant((int64_t)kept), amount);
	return lower_wrap(lowering, old, place->type);
}

struct ir_value place_pointer(struct lowering *lowering, const struct place *place)
{
	switch (storage_of(place)) {
	case STORAGE_POINTED:
		return place->position;
	case STORAGE_ELEMENT:
		return call_part(lowering, IR_ROUTINE_ARRAY_COPY_OUT, place, NO_VALUE, NO_VALUE);
	default:
		return ir_binary(lowering->function, IR_ADD, place->position,
		                 variable_pointer(lowering, place->variable));
	}
}

struct ir_value lower_fetch(struct lowering *lowering, struct ir_value pointer, unsigned size,
                            bool is_signed)
{
	struct ir_function *function = lowering->function;
	struct ir_place fault = ir_thread(GS_CONTEXT(fault));
	ir_store(function, fault, 8, ir_constant(0));
	struct ir_value value =
		lower_call(lowering, IR_ROUTINE_LOAD, OPERANDS(pointer, ir_constant(size)));
	ir_branch(function, IR_UNEQUAL, ir_load(function, fault, 8, false), ir_constant(0),
	          lowering->fault_label);
	return ir_extend(function, value, size, is_signed);
}

/* For a bit-field, these two take the whole integer that it lies in. */
static struct ir_value read_scalar(struct lowering *lowering, const struct place *place)
{
	const struct type *type = place->type;
	switch (storage_of(place)) {
	case STORAGE_POINTED:
		return lower_fetch(lowering, place->position, type->size, type->is_signed);
	case STORAGE_ELEMENT:
		return change_part(lowering, place, UINT64_MAX, ir_constant(0));
	default:
		return ir_load(lowering->function, direct_place(lowering, place), type->size,
		               type->is_signed);
	}
}

/* `value` has none of the bits that are `kept`. */
static void write_scalar(struct lowering *lowering, const struct place *place, uint64_t kept,
                         struct ir_value value)
{
	struct ir_function *function = lowering->function;
	if (storage_of(place) == STORAGE_ELEMENT) {
		change_part(lowering, place, kept, value);
		return;
	}
	if (kept)
		value = ir_binary(function, IR_OR, value,
		                  ir_binary(function, IR_AND, read_scalar(lowering, place),
		                            ir_constant((int64_t)kept)));
	if (storage_of(place) == STORAGE_DIRECT)
		ir_store(function, direct_place(lowering, place), place->type->size, value);
	else
		lower_checked_call(
			lowering, IR_ROUTINE_STORE,
			OPERANDS(place->position, ir_constant(place->type->size), value));
}

static struct ir_value extract_bits(struct lowering *lowering, const struct place *place,
                                    struct ir_value word)
{
	struct ir_value topmost = ir_binary(lowering->function, IR_SHIFT_LEFT, word,
	                                    ir_constant(64 - place->bit_width - place->bit_offset));
	struct ir_instruction down = { .op = IR_SHIFT_RIGHT,
		                       .operands = { topmost, ir_constant(64 - place->bit_width) },
		                       .is_signed = place->type->is_signed };
	return ir_add(lowering->function, down);
}

static struct ir_value write_bits(struct lowering *lowering, const struct place *place,
                                  struct ir_value value)
{
	struct ir_function *function = lowering->function;
	uint64_t mask = UINT64_MAX >> (64 - place->bit_width) << place->bit_offset;
	struct ir_value bits =
		ir_binary(function, IR_SHIFT_LEFT, value, ir_constant(place->bit_offset));
	bits = ir_binary(function, IR_AND, bits, ir_constant((int64_t)mask));
	write_scalar(lowering, place, ~mask, bits);
	return extract_bits(lowering, place, bits);
}

static void write_bytes(struct lowering *lowering, const struct place *place,
                        struct ir_value pointer)
{
	if (storage_of(place) == STORAGE_ELEMENT) {
		call_part(lowering, IR_ROUTINE_ARRAY_COPY_IN, place, pointer, NO_VALUE);
		return;
	}
	lower_checked_call(lowering, IR_ROUTINE_COPY,
	                   OPERANDS(place_pointer(lowering, place), pointer,
	                            ir_constant(size_of(lowering, place))));
}

static void write_text(struct lowering *lowering, const struct place *place, struct ir_value string)
{
	bool is_staged = storage_of(place) == STORAGE_ELEMENT;
	struct ir_value size = ir_constant(size_of(lowering, place));
	struct ir_value pointer =
		is_staged ? lower_checked_call(lowering, IR_ROUTINE_ALLOCA, OPERANDS(size))
			  : place_pointer(lowering, place);
	lower_checked_call(lowering, IR_ROUTINE_STORE_TEXT, OPERANDS(pointer, size, string));
	if (is_staged)
		write_bytes(lowering, place, pointer);
}

struct ir_value place_read(struct lowering *lowering, const struct place *place)
{
	if (storage_of(place) == STORAGE_WHOLE)
		return variable_read(lowering, place);
	if (type_is_scalar(place->type)) {
		struct ir_value word = read_scalar(lowering, place);
		return place->bit_width ? extract_bits(lowering, place, word) : word;
	}
	struct ir_value pointer = place_pointer(lowering, place);
	if (!type_is_string(place->type))
		return pointer;
	return lower_string_call(lowering, IR_ROUTINE_COPYINSTR,
	                         OPERANDS(pointer, ir_constant(size_of(lowering, place))));
}

struct ir_value place_write(struct lowering *lowering, const struct place *place,
                            struct ir_value value)
{
	if (place->bit_width)
		return write_bits(lowering, place, value);
	if (storage_of(place) == STORAGE_WHOLE)
		variable_write(lowering, place, value);
	else if (type_is_scalar(place->type))
		write_scalar(lowering, place, 0, value);
	else if (type_is_string(place->type))
		write_text(lowering, place, value);
	else
		write_bytes(lowering, place, value);
	return value;
}

bool place_adds_in_one_step(const struct place *place)
{
	const struct variable *variable = place->variable;
	return variable && !place->bit_width && type_is_scalar(place->type) &&
	       (variable->scope == SCOPE_GLOBAL || variable->keys.count);
}

struct ir_value place_add(struct lowering *lowering, const struct place *place,
                          struct ir_value amount)
{
	struct ir_function *function = lowering->function;
	if (storage_of(place) == STORAGE_ELEMENT)
		return change_part(lowering, place, UINT64_MAX, amount);
	if (place->variable->keys.count) {
		uint64_t mask = UINT64_MAX >> (64 - 8 * place->type->size);
		struct ir_value sum = call_array(lowering, IR_ROUTINE_ARRAY_ADD, place, amount,
		                                 ir_constant((int64_t)mask), NO_VALUE);
		return lower_wrap(lowering, ir_binary(function, IR_SUB, sum, amount), place->type);
	}
	struct ir_instruction add = { .op = IR_FETCH_ADD,
		                      .operands = { amount },
		                      .place = direct_place(lowering, place),
		                      .size = place->type->size };
	return lower_wrap(lowering, ir_add(function, add), place->type);
}
