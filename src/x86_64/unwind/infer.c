/* Rules for code without call frame information: musl, stripped Go, hand-written assembly. The flow
 * is followed from each function's start. For code that this does not reach, likely shapes are
 * tried until one agrees with its returns, and with the known code that it runs into. */
#include "image/sorted.h"
#include "x86_64/rewrite/instruction.h"
#include "x86_64/unwind/rows.h"
#include "x86_64/unwind/shape.h"

/* Smaller gaps are not worth reading the symbols for. */
#define SYMBOLS_GAP_MIN 1024

enum byte_mark {
	IS_ENTRY = 1,
	IS_COVERED = 2,     /* by an instruction that has been reached */
	IS_DISPATCH = 4,    /* an indirect jump within a frame starts here */
	IS_PADDED_CALL = 8, /* what follows may be another function */
};

struct visit {
	uint64_t address;
	uint32_t shape;
};

typedef VEC(struct visit) visit_list;

struct inference {
	struct image_range gap;
	const uint8_t *code;
	uint8_t *marks;
	uint32_t *shape_at;             /* for each byte that starts an instruction; else 0 */
	VEC(struct frame_shape) shapes; /* from 1 */
	/* A call may not return, so what follows one is better known by any other way. */
	visit_list pending, after_calls;
	VEC(struct image_range) reached; /* in this attempt */
	bool has_conflict;
	/* Of the last one: the shape that was due, and by how much the stack fell short of it. */
	uint32_t met;
	int32_t shortfall;
};

enum {
	ENTRY_SHAPE = 1,
	BOTTOM_SHAPE,
	UNKNOWN_SHAPE
};

static struct cursor code_at(const struct inference *inference, uint64_t address)
{
	return cursor_over(inference->code + (address - inference->gap.start),
	                   inference->gap.end - address);
}

static bool decode(const struct inference *inference, uint64_t address, struct instruction *out)
{
	struct cursor code = code_at(inference, address);
	return instruction_decode(code.next, code.left, address, out);
}

static void add_entry(struct inference *inference, uint64_t address, uint32_t shape)
{
	uint64_t at = address - inference->gap.start;
	if (!image_range_holds(inference->gap, address) || inference->marks[at] & IS_ENTRY)
		return;
	inference->marks[at] |= IS_ENTRY;
	vec_push(&inference->pending, { address, shape });
}

static void find_entries(struct inference *inference, struct image *image)
{
	const struct image_range gap = inference->gap;
	struct instruction instruction;
	size_t count = 0;
	/* A library's means nothing, unless it can be run. */
	if (image_is_program(image) || !image_needed_library(image, 0))
		add_entry(inference, image_entry_point(image), BOTTOM_SHAPE);
	const struct image_function *functions =
		gap.end - gap.start >= SYMBOLS_GAP_MIN ? image_functions(image, &count) : NULL;
	for (size_t i = count_up_to(functions, count, sizeof *functions, gap.start - 1);
	     i < count && functions[i].address < gap.end; i++)
		if (!functions[i].may_be_data)
			add_entry(inference, functions[i].address,
			          is_go_bottom(image, functions[i].address) ? BOTTOM_SHAPE
			                                                    : ENTRY_SHAPE);
	for (uint64_t address = gap.start; address < gap.end;) {
		bool is_code = decode(inference, address, &instruction);
		if (is_code && (instruction.flow == FLOW_CALL ||
		                (instruction.traits & IS_LEA && instruction.relative_size)))
			add_entry(inference, instruction.target, ENTRY_SHAPE);
		address += is_code ? instruction.length : 1;
	}
}

static void cover(struct inference *inference, struct image_range range, uint32_t shape)
{
	inference->shape_at[range.start - inference->gap.start] = shape;
	for (uint64_t at = range.start - inference->gap.start;
	     at < range.end - inference->gap.start; at++)
		inference->marks[at] = (inference->marks[at] & IS_ENTRY) | (shape ? IS_COVERED : 0);
}

static uint32_t shape_after(struct inference *inference, struct visit visit)
{
	struct frame_shape shape = inference->shapes.items[visit.shape];
	shape_advance(&shape, code_at(inference, visit.address));
	if (memcmp(&shape, &inference->shapes.items[visit.shape], sizeof shape) == 0)
		return visit.shape;
	vec_push(&inference->shapes, shape);
	return inference->shapes.count - 1;
}

static void expect(struct inference *inference, uint32_t shape, uint32_t known)
{
	int32_t depth = inference->shapes.items[shape].stack_depth;
	int32_t known_depth = inference->shapes.items[known].stack_depth;
	if (depth != known_depth && depth != DEPTH_UNKNOWN && known_depth != DEPTH_UNKNOWN) {
		inference->has_conflict = true;
		inference->met = known;
		inference->shortfall = known_depth - depth;
	}
}

static void go_to(struct inference *inference, visit_list *list, uint64_t address, uint32_t shape)
{
	if (image_range_holds(inference->gap, address) &&
	    !(inference->marks[address - inference->gap.start] & IS_ENTRY))
		vec_push(list, { address, shape });
}

static bool is_filler_at(const struct inference *inference, uint64_t address)
{
	struct instruction instruction;
	return decode(inference, address, &instruction) && instruction.traits & IS_FILLER;
}

static void take_instruction(struct inference *inference, struct visit visit)
{
	struct instruction instruction;
	if (!decode(inference, visit.address, &instruction))
		return;
	const struct image_range range = { visit.address, instruction_end(&instruction) };
	const uint32_t next = shape_after(inference, visit);
	cover(inference, range, visit.shape);
	vec_push(&inference->reached, range);
	if (instruction.flow == FLOW_RETURN)
		expect(inference, visit.shape, ENTRY_SHAPE);
	if (instruction.flow == FLOW_JUMP_INDIRECT &&
	    inference->shapes.items[next].stack_depth != WORD)
		inference->marks[visit.address - inference->gap.start] |= IS_DISPATCH;
	if (is_direct_jump(&instruction))
		go_to(inference, &inference->pending, instruction.target, next);
	if (is_call(&instruction) && is_filler_at(inference, range.end))
		inference->marks[visit.address - inference->gap.start] |= IS_PADDED_CALL;
	else if (falls_through(&instruction))
		go_to(inference,
		      is_call(&instruction) ? &inference->after_calls : &inference->pending,
		      range.end, next);
}

static void follow_flow(struct inference *inference)
{
	while (inference->pending.count || inference->after_calls.count) {
		bool is_sure = inference->pending.count;
		visit_list *list = is_sure ? &inference->pending : &inference->after_calls;
		const struct visit visit = list->items[--list->count];
		uint32_t known = inference->shape_at[visit.address - inference->gap.start];
		if (!known)
			take_instruction(inference, visit);
		else if (is_sure)
			expect(inference, visit.shape, known);
	}
}

static bool attempt(struct inference *inference, uint64_t address, uint32_t shape)
{
	inference->has_conflict = false;
	inference->reached.count = 0;
	vec_push(&inference->pending, { address, shape });
	follow_flow(inference);
	if (!inference->has_conflict || shape == UNKNOWN_SHAPE)
		return true;
	vec_for_each(range, &inference->reached)
		cover(inference, *range, 0);
	return false;
}

/* After an attempt from ENTRY_SHAPE: a shape that would have avoided its conflict. */
static uint32_t corrected_shape(struct inference *inference)
{
	struct frame_shape shape = inference->shapes.items[inference->met];
	shape.stack_depth = WORD + inference->shortfall;
	vec_push(&inference->shapes, shape);
	return inference->shapes.count - 1;
}

/* It is a case of the last switch, a function that only data points to, or the rest of one. */
static void explain(struct inference *inference, uint64_t address, uint32_t at_switch,
                    uint32_t at_call)
{
	if ((at_switch && attempt(inference, address, at_switch)) ||
	    attempt(inference, address, ENTRY_SHAPE))
		return;
	if (!attempt(inference, address, at_call ? at_call : corrected_shape(inference)))
		attempt(inference, address, UNKNOWN_SHAPE);
}

static void explain_leftovers(struct inference *inference)
{
	uint32_t at_switch = 0, at_call = 0;
	struct instruction instruction;
	for (uint64_t address = inference->gap.start; address < inference->gap.end; address++) {
		const uint64_t at = address - inference->gap.start;
		const uint8_t *marks = &inference->marks[at];
		if (*marks & IS_ENTRY)
			at_switch = 0;
		if (!(*marks & IS_COVERED) && decode(inference, address, &instruction)) {
			if (instruction.traits & IS_FILLER)
				address += instruction.length - 1;
			else
				explain(inference, address, at_switch, at_call);
		}
		if (*marks & IS_DISPATCH)
			at_switch = inference->shape_at[at];
		if (inference->shape_at[at])
			at_call = *marks & IS_PADDED_CALL ? inference->shape_at[at] : 0;
	}
}

/* A walk looks up the byte before the code to which a handler returns. */
static void add_rows(const struct inference *inference, struct rows *rows)
{
	static const char sigreturn[] = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05";
	uint32_t last = 0;
	for (uint64_t address = inference->gap.start; address < inference->gap.end; address++) {
		uint32_t shape = inference->shape_at[address - inference->gap.start];
		struct cursor code = code_at(inference, address);
		if (code.left >= sizeof sigreturn - 1 &&
		    !memcmp(code.next, sigreturn, sizeof sigreturn - 1)) {
			rows_add(rows, address - 1, &(struct unwind_rule){ .kind = RULE_SIGNAL });
			address += sizeof sigreturn - 2;
			last = 0;
		} else if (shape && shape != last) {
			const struct unwind_rule rule = shape_rule(&inference->shapes.items[shape]);
			rows_add(rows, address, &rule);
			last = shape;
		}
	}
}

static bool is_padding(const struct inference *inference)
{
	struct instruction instruction;
	for (uint64_t address = inference->gap.start; address < inference->gap.end;
	     address += instruction.length)
		if (!decode(inference, address, &instruction) || !(instruction.traits & IS_FILLER))
			return false;
	return true;
}

static void infer(struct inference *inference, struct rows *rows, size_t size)
{
	struct frame_shape bottom = shape_at_entry(), unknown = shape_at_entry();
	bottom.is_bottom = true;
	bottom.stack_depth = unknown.stack_depth = DEPTH_UNKNOWN;
	unknown.kept[UREG_FP].kind = PLACE_LOST;
	const struct frame_shape first[] = {
		[ENTRY_SHAPE] = shape_at_entry(), [BOTTOM_SHAPE] = bottom, [UNKNOWN_SHAPE] = unknown
	};
	for (size_t i = 0; i < ARRAY_LENGTH(first); i++)
		vec_push(&inference->shapes, first[i]);
	inference->marks = xcalloc(size, sizeof *inference->marks);
	inference->shape_at = xcalloc(size, sizeof *inference->shape_at);

	find_entries(inference, rows->image);
	follow_flow(inference);
	explain_leftovers(inference);
	add_rows(inference, rows);

	free(inference->marks);
	free(inference->shape_at);
	vec_deinit(&inference->shapes);
	vec_deinit(&inference->pending);
	vec_deinit(&inference->after_calls);
	vec_deinit(&inference->reached);
}

void rows_infer(struct rows *rows, struct image_range gap)
{
	size_t size = gap.end - gap.start, available = 0;
	struct inference inference = {
		gap, .code = size ? image_bytes(rows->image, gap.start, &available) : NULL
	};
	bool is_readable = inference.code && size <= available;
	if (!size || (is_readable && is_padding(&inference)))
		return;
	rows_add(rows, gap.start, &(struct unwind_rule){ .kind = RULE_FRAME_POINTER });
	if (is_readable && size <= rows->inference_left) {
		rows->inference_left -= size;
		infer(&inference, rows, size);
	}
}
