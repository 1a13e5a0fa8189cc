/* Decides how control can reach an instruction. Every doubt is settled as "it can". */
#include "x86_64/rewrite/code.h"

enum {
	LONGEST_PADDING = 64
};

static struct reference_walk walk_into(const struct instruction *instruction)
{
	return (struct reference_walk){ .range = { instruction->address,
		                                   instruction_end(instruction) } };
}

/* The sound, redirectable jump behind a reference, or NULL. */
static struct instruction *jump_of(struct code *code, const struct reference *reference)
{
	if (reference->kind != REFERENCE_JUMP)
		return NULL;
	struct instruction *jump = code_instruction_holding(code, reference->source);
	return jump && !jump->region->flaw && is_direct_jump(jump) &&
	                       jump->target == reference->target
	               ? jump
	               : NULL;
}

static unsigned traits_from(struct code *code, const struct instruction *instruction,
                            const struct reference *reference)
{
	bool is_transfer = reference->kind <= REFERENCE_CALL;
	if (is_transfer && image_range_holds(instruction->region->range, reference->source))
		return 0; /* decoding has seen to these */
	if (reference->target != instruction->address) {
		const struct instruction *source =
			is_transfer ? code_instruction_holding(code, reference->source) : NULL;
		return source && !source->region->flaw && code_confirms(code, reference)
		               ? IS_IMMOVABLE
		               : 0;
	}
	if ((instruction->traits & IS_POINTED_TO) || !code_confirms(code, reference))
		return 0;
	return jump_of(code, reference) ? IS_BRANCHED_TO : IS_POINTED_TO;
}

unsigned code_examine(struct code *code, struct instruction *instruction)
{
	struct region *region = instruction->region;
	if (instruction->traits & IS_EXAMINED)
		return instruction->traits;
	if (region->flaw)
		return instruction->traits | IS_POINTED_TO | IS_IMMOVABLE;
	if (!region->is_examined) {
		region->is_examined = true;
		code_scan_around(code, region);
		region_mark_computed_targets(code, region);
	}
	struct reference_walk walk = walk_into(instruction);
	struct reference reference;
	while (code_next_reference(code, &walk, &reference))
		instruction->traits |= traits_from(code, instruction, &reference);
	return instruction->traits |= IS_EXAMINED;
}

static bool is_referred_to(struct code *code, struct instruction *instruction)
{
	return code_examine(code, instruction) & (IS_BRANCHED_TO | IS_POINTED_TO);
}

bool code_is_fallen_into(struct code *code, struct instruction *instruction)
{
	for (int step = 0; step < LONGEST_PADDING; step++) {
		instruction = code_previous(code, instruction);
		if (!instruction || !falls_through(instruction))
			return false;
		if (!(instruction->traits & IS_FILLER) || is_referred_to(code, instruction))
			break;
	}
	return true;
}

bool code_is_pinned(struct code *code, struct instruction *instruction)
{
	unsigned traits = code_examine(code, instruction);
	if (traits & (IS_POINTED_TO | IS_ENDBR))
		return true;
	const struct instruction *previous = code_previous(code, instruction);
	if (!previous || previous->region->flaw || is_call(previous) ||
	    previous->flow == FLOW_SYSCALL)
		return true;
	/* Code that nothing seems to reach is reached in a way that we missed. */
	return !(traits & IS_BRANCHED_TO) && !code_is_fallen_into(code, instruction);
}

bool code_is_target(struct code *code, struct instruction *instruction)
{
	return is_referred_to(code, instruction) || code_is_pinned(code, instruction);
}

void code_jumps_to(struct code *code, struct instruction *instruction, instruction_list *jumps)
{
	if (!(instruction->traits & IS_BRANCHED_TO))
		return;
	region_for_each(jump, instruction->region) if (jump->target == instruction->address &&
	                                               is_direct_jump(jump)) vec_push(jumps, jump);
	struct reference_walk walk = walk_into(instruction);
	struct reference reference;
	while (code_next_reference(code, &walk, &reference)) {
		struct instruction *jump = jump_of(code, &reference);
		if (jump && jump->target == instruction->address &&
		    jump->region != instruction->region)
			vec_push(jumps, jump);
	}
}

/* Zeros behind a function. Unless the linker pads with them, they are somebody's data. */
static size_t zero_padding(struct code *code, const struct region *region)
{
	struct image_range gap = { region->range.end,
		                   align_up(region->range.end, FUNCTION_ALIGNMENT) };
	size_t size;
	const uint8_t *bytes = image_bytes(code->image, gap.start, &size);
	if (!region->is_bounded || gap.end > code->text.end || size < gap.end - gap.start)
		return 0;
	for (size_t i = 0; i < gap.end - gap.start; i++)
		if (bytes[i])
			return 0;
	if (!image_is_padded_with_zeros(code->image) || !code_region_at(code, gap.start) ||
	    code_region_at(code, gap.start)->is_bounded)
		return 0;
	region_for_each(instruction, region)
	{
		if (image_range_holds(gap, code_operand_address(code, instruction)))
			return 0;
	}
	struct reference_walk walk = { .range = gap };
	struct reference reference;
	while (code_next_reference(code, &walk, &reference))
		if (code_confirms(code, &reference))
			return 0;
	return gap.end - gap.start;
}

size_t code_dead_padding(struct code *code, struct instruction *instruction)
{
	if (falls_through(instruction) || instruction->flow == FLOW_TRAP ||
	    instruction->region->flaw)
		return 0;
	uint64_t start = instruction_end(instruction), end = start;
	size_t zeros = start == instruction->region->range.end
	                       ? zero_padding(code, instruction->region)
	                       : 0;
	if (zeros)
		return zeros;
	bool is_all_traps = true;
	while (end - start < LONGEST_PADDING) {
		/* A look at the first byte saves decoding the next function. */
		size_t size;
		const uint8_t *bytes = image_bytes(code->image, end, &size);
		struct instruction peeked;
		if (!bytes || !instruction_decode(bytes, size, end, &peeked) ||
		    !(peeked.traits & IS_FILLER))
			break;
		instruction = code_next(code, instruction);
		if (!instruction || is_referred_to(code, instruction))
			break;
		is_all_traps &= instruction->flow == FLOW_TRAP;
		end = instruction_end(instruction);
	}
	/* Nops that align nothing are there for some other reason. */
	return is_all_traps || (end & -end) > end - start ? end - start : 0;
}
