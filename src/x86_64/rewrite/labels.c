/* Computed gotos. `goto *(&&base + table[i])`, as in glibc's printf, leaves no pointer to its
 * targets: only a table of differences, which is tried against every label whose address is
 * taken. A jump to a label plus a shifted index, as in glibc's memmove, can reach only every Nth
 * byte. Where a destination is computed in any other way, every instruction counts as a target. */
#include "x86_64/rewrite/code.h"

enum {
	LOOK_BACK = 16,
	SUM_DEPTH = 2,
	TRIAL_LIMIT = 1 << 24, /* beyond it, giving up on the function is better than hanging */
};

/* From the best understood to the worst. */
enum destination {
	DESTINATION_NONE,
	DESTINATION_LOADED, /* from memory or a switch's table, which the scans have covered */
	DESTINATION_UNSEEN, /* it is set in another block */
	DESTINATION_COMPUTED,
};

struct survey {
	struct code *code;
	struct region *region;
	VEC(struct region *) related; /* the region, and other parts of its function */
	VEC(uint64_t) labels;         /* those that code loads */
	bool has_stored_labels;
};

/* The nearest earlier instruction in straight line that writes `reg`. */
static const struct instruction *last_writer(const struct instruction *reader, enum reg reg,
                                             struct effects *effects)
{
	size_t before = reg < REG_COUNT ? reader - reader->region->instructions : 0;
	for (size_t back = 1; back <= before && back <= LOOK_BACK; back++) {
		const struct instruction *writer = reader - back;
		if (!falls_through(writer))
			break;
		*effects = effects_of(writer);
		if ((effects->written & REG_BIT(reg)) || (is_call(writer) && reg == RAX))
			return writer;
	}
	return NULL;
}

/* Whether a sum adds a table's address, in `base`, to one of its entries. */
static bool is_switch(const struct code *code, const struct instruction *sum, enum reg base,
                      enum reg entry)
{
	struct effects of_base, of_entry;
	const struct instruction *sets_base = last_writer(sum, base, &of_base);
	if (sets_base && of_base.operation == OPERATION_ADDRESS)
		return !image_range_holds(code->text, sets_base->target);
	const struct instruction *load = last_writer(sum, entry, &of_entry);
	return load && (!sets_base || sets_base < load) && of_entry.operation == OPERATION_COPY &&
	       of_entry.accesses_memory && of_entry.operand.base == base &&
	       of_entry.operand.scale == 4;
}

static enum destination classify(const struct code *code, const struct instruction *jump)
{
	struct effects effects = { .operand = destination_of(jump) };
	if (effects.operand.is_memory)
		return DESTINATION_LOADED;
	const struct instruction *writer = jump;
	do
		writer = last_writer(writer, effects.operand.base, &effects);
	while (writer && effects.operation == OPERATION_COPY && !effects.operand.is_memory);
	if (!writer)
		return DESTINATION_UNSEEN;
	if (effects.operation != OPERATION_SUM ||
	    is_switch(code, writer, effects.terms[0], effects.terms[1]) ||
	    is_switch(code, writer, effects.terms[1], effects.terms[0]))
		return DESTINATION_LOADED;
	return DESTINATION_COMPUTED;
}

/* Like last_writer, but only if every way to `reader` leads through the writer. */
static const struct instruction *sole_writer(struct code *code, const struct instruction *reader,
                                             enum reg reg, struct effects *effects)
{
	const struct instruction *writer = last_writer(reader, reg, effects);
	if (!writer)
		return NULL;
	for (const struct instruction *step = writer; step < reader; step++)
		if (step->flow != FLOW_PLAIN || (step[1].traits & IS_BRANCHED_TO))
			return NULL;
	struct reference_walk walk = { .range = { instruction_end(writer), reader->address + 1 } };
	struct reference reference;
	while (code_next_reference(code, &walk, &reference))
		if (region_instruction_at(reader->region, reference.target) &&
		    code_confirms(code, &reference))
			return NULL;
	return writer;
}

static bool is_plain_sum(const struct effects *effects)
{
	return effects->operation == OPERATION_SUM && effects->operand.displacement == 0;
}

/* A power of two that divides whatever `reg` holds before `reader`. */
static uint64_t known_factor(struct code *code, const struct instruction *reader, enum reg reg,
                             int depth)
{
	struct effects effects;
	const struct instruction *writer = depth ? sole_writer(code, reader, reg, &effects) : NULL;
	if (writer && effects.operation == OPERATION_SHIFT)
		return UINT64_C(1) << effects.constant;
	if (!writer || !is_plain_sum(&effects))
		return 1;
	uint64_t first = known_factor(code, writer, effects.terms[0], depth - 1);
	uint64_t second = known_factor(code, writer, effects.terms[1], depth - 1);
	return first < second ? first : second;
}

/* If the jump goes to a label plus a multiple of some stride, marks all that it can reach. */
static bool mark_strides(struct code *code, const struct instruction *jump)
{
	struct effects of_sum, of_label;
	const struct instruction *sum = sole_writer(code, jump, destination_of(jump).base, &of_sum);
	if (!sum || !is_plain_sum(&of_sum) || of_sum.operand.scale > 1)
		return false;
	for (int i = 0; i < 2; i++) {
		const struct instruction *lea = sole_writer(code, sum, of_sum.terms[i], &of_label);
		uint64_t stride = known_factor(code, sum, of_sum.terms[!i], SUM_DEPTH);
		if (!lea || of_label.operation != OPERATION_ADDRESS || stride == 1 ||
		    !region_instruction_at(jump->region, code_operand_address(code, lea)))
			continue;
		region_for_each(target, jump->region)
		{
			if ((target->address - lea->target) % stride == 0)
				target->traits |= IS_POINTED_TO;
		}
		return true;
	}
	return false;
}

static void relate(struct survey *survey, struct region *region)
{
	vec_for_each(known, &survey->related)
		if (*known == region)
			return;
	if (region)
		vec_push(&survey->related, region);
}

static void add_label(struct survey *survey, uint64_t address)
{
	vec_for_each(known, &survey->labels)
		if (*known == address)
			return;
	vec_push(&survey->labels, address);
}

static bool is_cold_part(const struct code *code, uint64_t address)
{
	const struct image_unwind_entry *entry = image_unwind_entry_at(code->image, address);
	return entry && image_is_in_frame(code->image, entry->range.start);
}

/* Thousands of functions may use a round number that happens to be an address in this one. */
static bool may_load_label(const struct survey *survey, const struct reference *reference)
{
	return reference->kind == REFERENCE_LEA ||
	       image_range_holds(survey->region->range, reference->source) ||
	       is_cold_part(survey->code, reference->source) ||
	       is_cold_part(survey->code, reference->target);
}

static void find_labels(struct survey *survey)
{
	struct image_range range = survey->region->range;
	struct reference_walk walk = { .range = range };
	struct reference reference;
	while (code_next_reference(survey->code, &walk, &reference)) {
		bool is_own = image_range_holds(range, reference.source);
		if (reference.kind <= REFERENCE_CALL ||
		    (reference.target == range.start && !is_own) ||
		    !region_instruction_at(survey->region, reference.target))
			continue;
		survey->has_stored_labels |= reference.kind == REFERENCE_POINTER;

		if (reference.kind <= REFERENCE_CONSTANT && may_load_label(survey, &reference) &&
		    code_confirms(survey->code, &reference)) {
			add_label(survey, reference.target);
			relate(survey, code_region_at(survey->code, reference.source));
		}
	}
}

static void relate_cold_parts(struct survey *survey)
{
	region_for_each(jump, survey->region)
	{
		if (!is_direct_jump(jump) || image_range_holds(survey->region->range, jump->target))
			continue;
		if (image_is_in_frame(survey->code->image, jump->target))
			relate(survey, code_region_at(survey->code, jump->target));
	}
}

/* Marks what the signed entries lead to; true if they make a convincing table. */
static bool try_table(const struct survey *survey, uint64_t table, uint64_t base, size_t width)
{
	size_t size, distinct = 0;
	const uint8_t *bytes = image_bytes(survey->code->image, table, &size);
	uint64_t last = base;
	for (size_t at = 0; at + width <= size; at += width) {
		uint64_t entry = (int8_t)bytes[at + width - 1] < 0 ? UINT64_MAX : 0;
		__builtin_memcpy(&entry, bytes + at, width);
		struct instruction *target = region_instruction_at(survey->region, base + entry);
		if (!target)
			break;
		target->traits |= IS_POINTED_TO;
		distinct += entry && target->address != last;
		last = entry ? target->address : last;
	}
	return distinct >= 2 && width > 1;
}

static bool try_tables(struct survey *survey, struct region *user, size_t width)
{
	bool found = false;
	region_for_each(instruction, user)
	{
		uint64_t table = code_operand_address(survey->code, instruction);
		if (table && !image_range_holds(survey->region->range, table))
			vec_for_each(label, &survey->labels)
				found |= try_table(survey, table, *label, width);
	}
	return found;
}

/* Among the jumps that are not strides; what those reach is marked on the way. */
static enum destination worst_destination(struct survey *survey)
{
	enum destination worst = DESTINATION_NONE;
	vec_for_each(region, &survey->related)
		region_for_each(jump, *region) if (is_indirect_jump(jump))
		{
			enum destination destination = classify(survey->code, jump);
			if (destination == DESTINATION_COMPUTED && *region == survey->region &&
			    mark_strides(survey->code, jump))
				continue;
			worst = destination > worst ? destination : worst;
		}
	return worst;
}

static bool has_unclaimed_block(struct code *code, const struct region *region)
{
	bool is_reached = true;
	region_for_each(instruction, region)
	{
		struct reference_walk walk = { .range = { instruction->address,
			                                  instruction->address + 1 } };
		struct reference reference;
		is_reached = is_reached || (instruction->traits & IS_BRANCHED_TO) ||
		             code_next_reference(code, &walk, &reference);
		if (!is_reached && !(instruction->traits & IS_FILLER))
			return true;
		is_reached &= falls_through(instruction);
	}
	return false;
}

static size_t count_trials(struct survey *survey)
{
	size_t instructions = 0;
	vec_for_each(region, &survey->related)
		instructions += (*region)->count;
	return instructions * survey->labels.count;
}

void region_mark_computed_targets(struct code *code, struct region *region)
{
	struct survey survey = { .code = code, .region = region };
	relate(&survey, region);
	find_labels(&survey);
	if (survey.labels.count)
		relate_cold_parts(&survey);
	enum destination worst = worst_destination(&survey);
	bool is_explained = false, needs_tables = survey.labels.count && worst != DESTINATION_NONE;
	bool is_too_big = needs_tables && count_trials(&survey) > TRIAL_LIMIT;
	if (needs_tables && !is_too_big)
		for (size_t width = 1; width <= 8; width *= 2)
			if (width == 4 || worst >= DESTINATION_UNSEEN)
				vec_for_each(user, &survey.related)
					is_explained |= try_tables(&survey, *user, width);
	/* With nothing of its own to aim at, a computed jump leaves the function. */
	if (is_too_big || (worst == DESTINATION_COMPUTED && !is_explained &&
	                   (survey.labels.count || survey.has_stored_labels ||
	                    has_unclaimed_block(code, region))))
		region_for_each(instruction, region) instruction->traits |= IS_POINTED_TO;
	vec_deinit(&survey.related);
	vec_deinit(&survey.labels);
}
