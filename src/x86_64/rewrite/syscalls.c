/* Tells real syscall instructions from bytes that look like one, and works out their numbers. */
#include "x86_64/rewrite/code.h"
#include "x86_64/rewrite/patterns.h"

enum {
	SETUP_DISTANCE = 16, /* how far before a syscall its number may be loaded */
	STEP_LIMIT = 256,
	MOVE_TO_AL = 0xb0,
};

/* "What does `reg` hold before `instruction`?" */
struct question {
	struct instruction *instruction;
	enum reg reg;
};

struct inquiry {
	struct code *code;
	struct question questions[STEP_LIMIT];
	size_t count;
	int64_t value; /* negative until one is found */
};

static bool ask(struct inquiry *inquiry, struct instruction *instruction, enum reg reg)
{
	for (size_t i = 0; i < inquiry->count; i++)
		if (inquiry->questions[i].instruction == instruction &&
		    inquiry->questions[i].reg == reg)
			return true;
	if (inquiry->count == STEP_LIMIT || reg >= REG_COUNT)
		return false;
	inquiry->questions[inquiry->count++] = (struct question){ instruction, reg };
	return true;
}

/* musl writes "xor %eax, %eax; mov $NUMBER, %al". */
static struct effects effects_on_number(struct code *code, struct instruction *step)
{
	struct effects effects = effects_of(step);
	if (step->length != 2 || *bytes_of(step) != MOVE_TO_AL || code_is_target(code, step))
		return effects;
	struct effects before = effects_of(code_previous(code, step));
	if (before.operation != OPERATION_CONSTANT || before.to != RAX || before.constant != 0)
		return effects;
	before.constant = bytes_of(step)[1];
	return before;
}

/* Accounts for the path through `step`; false if that leaves the value open. */
static bool pass_through(struct inquiry *inquiry, struct instruction *step, enum reg reg)
{
	struct effects effects = effects_on_number(inquiry->code, step);
	if (is_call(step))
		effects.written |= CALLER_SAVED_REGS;
	else if (step->flow == FLOW_SYSCALL || (step->traits & IS_IMMOVABLE))
		effects.written |= REG_BIT(RAX) | REG_BIT(RCX) | REG_BIT(R11);
	if (!(effects.written & REG_BIT(reg)))
		return ask(inquiry, step, reg);
	if (effects.to != reg)
		return false;
	if (effects.operation == OPERATION_COPY && !effects.operand.is_memory)
		return ask(inquiry, step, effects.operand.base);
	if (effects.operation != OPERATION_CONSTANT || effects.constant < 0 ||
	    effects.constant > INT32_MAX ||
	    (inquiry->value >= 0 && inquiry->value != effects.constant))
		return false;
	inquiry->value = effects.constant;
	return true;
}

static bool answer(struct inquiry *inquiry, struct question question)
{
	struct code *code = inquiry->code;
	if (code_examine(code, question.instruction) & IS_POINTED_TO)
		return false;
	instruction_list steps = { 0 };
	code_jumps_to(code, question.instruction, &steps);
	if (code_is_fallen_into(code, question.instruction))
		vec_push(&steps, code_previous(code, question.instruction));
	bool is_certain = steps.count > 0;
	for (size_t i = 0; is_certain && i < steps.count; i++)
		is_certain = pass_through(inquiry, steps.items[i], question.reg);
	vec_deinit(&steps);
	return is_certain;
}

/* Certain only if every path to the instruction loads the same constant. */
static int number_of(struct code *code, struct instruction *syscall)
{
	struct inquiry inquiry;
	inquiry.code = code;
	inquiry.count = 0;
	inquiry.value = PATCH_UNKNOWN_SYSCALL;
	ask(&inquiry, syscall, RAX);
	for (size_t i = 0; i < inquiry.count; i++)
		if (!answer(&inquiry, inquiry.questions[i]))
			return PATCH_UNKNOWN_SYSCALL;
	return (int)inquiry.value;
}

static bool follows_load_of_number(struct code *code, struct instruction *syscall)
{
	struct instruction *step = syscall;
	for (int i = 0; i < SETUP_DISTANCE; i++) {
		step = code_previous(code, step);
		if (!step || !falls_through(step) || (step->traits & IS_IMPLAUSIBLE))
			return false;
		struct effects effects = effects_on_number(code, step);
		if (effects.written & REG_BIT(RAX))
			return (effects.operation == OPERATION_COPY && !syscall->region->flaw) ||
			       (effects.operation == OPERATION_CONSTANT && effects.constant >= 0 &&
			        effects.constant < 1024);
	}
	return false;
}

static bool is_called_into(struct code *code, const struct region *region)
{
	struct reference_walk walk = { .range = region->range };
	struct reference reference;
	while (code_next_reference(code, &walk, &reference))
		if (reference.kind == REFERENCE_CALL &&
		    region_instruction_at(region, reference.target) &&
		    !code_flaw_at(code, reference.source) && code_confirms(code, &reference))
			return true;
	return false;
}

/* That bytes decode proves little where no unwind entry or symbol vouches for them. */
static bool is_real(struct code *code, struct instruction *syscall)
{
	const struct region *region = syscall->region;
	return (region->is_bounded && !region->flaw) || follows_load_of_number(code, syscall) ||
	       (!region->flaw && is_called_into(code, region));
}

struct search {
	struct code *code;
	uint64_t start;
};

static inline __m128i is_like_syscall(__m128i first, __m128i second)
{
	return bytes_like(first, 0xff, 0x0f) & bytes_like(second, 0xff, 0x05);
}

static void add_if_real(void *context, const uint8_t *bytes, size_t at)
{
	(void)bytes;
	const struct search *search = context;
	struct code *code = search->code;
	struct instruction *found = code_instruction_holding(code, search->start + at);
	if (found && found->flow == FLOW_SYSCALL && is_real(code, found))
		vec_push(&code->syscalls, { found->address, number_of(code, found) });
}

/* Most modules make no system call, and so are never scanned for references. */
const struct patch_syscall *code_syscalls(struct code *code, size_t *count)
{
	size_t range_count, size;
	const struct image_range *ranges = image_code_ranges(code->image, &range_count);
	for (size_t i = 0; !code->has_syscalls && i < range_count; i++) {
		const uint8_t *bytes = image_bytes(code->image, ranges[i].start, &size);
		struct search search = { code, ranges[i].start };
		if (bytes)
			patterns_visit(bytes, ranges[i].end - ranges[i].start, is_like_syscall,
			               add_if_real, &search);
	}
	code->has_syscalls = true;
	*count = code->syscalls.count;
	return code->syscalls.items;
}
