/* The passes that remove and merge instructions, and the order in which all of them run. */
#include "ir/passes.h"

enum {
	ROUNDS_MAX = 8,
	FUSE_DISTANCE_MAX = 8
};

bool ir_compact(struct ir_function *function)
{
	size_t kept = 0, count = function->code.count;
	vec_for_each(instruction, &function->code)
		if (instruction->op != IR_NOTHING)
			function->code.items[kept++] = *instruction;
	function->code.count = kept;
	return kept != count;
}

static void drop_unused_labels(struct ir_function *function)
{
	bool *used = xcalloc(function->label_count + 1, sizeof(bool)), rare = false;
	vec_for_each(instruction, &function->code) {
		if (ir_has(instruction->op, IR_GOES_TO))
			used[instruction->label] = true;
		if (instruction->op != IR_LABEL)
			continue;
		if (!used[instruction->label] && instruction->is_rare == rare)
			instruction->op = IR_NOTHING;
		rare = instruction->is_rare;
	}
	free(used);
}

/* Walks backwards, so that what follows each label is final by the time a jump to it is met. */
bool ir_thread_jumps(struct ir_function *function)
{
	const struct ir_instruction **after_label =
		xcalloc(function->label_count + 1, sizeof(struct ir_instruction *));
	const struct ir_instruction *next = NULL;
	bool changed = false;
	for (size_t at = function->code.count; at--;) {
		struct ir_instruction *instruction = &function->code.items[at];
		if (instruction->op == IR_LABEL) {
			after_label[instruction->label] = next;
			continue;
		}
		const struct ir_instruction *target = NULL;
		if (ir_has(instruction->op, IR_GOES_TO))
			target = after_label[instruction->label];
		if (target && target == next) {
			instruction->op = IR_NOTHING;
			continue;
		}
		if (target && target->op == IR_JUMP) {
			instruction->label = target->label;
			changed = true;
		}
		next = instruction;
	}
	free(after_label);
	drop_unused_labels(function);
	return ir_compact(function) || changed;
}

static void count_uses(struct ir_instruction *instruction, uint32_t *use_counts)
{
	struct ir_value *uses[IR_OPERANDS_MAX + 1];
	for (size_t i = ir_uses(instruction, uses); i--;)
		if (uses[i]->kind == IR_TEMP)
			use_counts[uses[i]->number]++;
}

bool ir_prune(struct ir_function *function)
{
	uint32_t *later_uses = xcalloc(function->temp_count + 1, sizeof(uint32_t));
	for (size_t at = function->code.count; at--;) {
		struct ir_instruction *instruction = &function->code.items[at];
		bool unused = instruction->result.kind && !later_uses[instruction->result.number];
		if (unused && ir_has(instruction->op, IR_PURE)) {
			instruction->op = IR_NOTHING;
			continue;
		}
		if (unused && instruction->op == IR_CALL)
			instruction->result = (struct ir_value){ 0 };
		count_uses(instruction, later_uses);
	}
	free(later_uses);
	return ir_compact(function);
}

/* An instruction other than a call names memory at most once. */
static bool takes_slot(const struct ir_instruction *user)
{
	if (user->op == IR_CALL)
		return true;
	return !ir_has(user->op, IR_USES_PLACE) && user->operands[0].kind != IR_SLOT &&
	       user->operands[1].kind != IR_SLOT;
}

static void fuse_load(struct ir_instruction *load, const struct ir_instruction *end)
{
	for (struct ir_instruction *user = load + 1; user < end && user - load <= FUSE_DISTANCE_MAX;
	     user++) {
		for (size_t i = 0; i < IR_OPERANDS_MAX; i++) {
			if (!ir_same(user->operands[i], load->result) || !takes_slot(user))
				continue;
			user->operands[i] = (struct ir_value){ IR_SLOT, load->place.offset };
			load->op = IR_NOTHING;
			return;
		}
		if (!ir_has(user->op, IR_PURE) || ir_same(user->result, load->result))
			return;
	}
}

bool ir_fuse_slots(struct ir_function *function)
{
	uint32_t *use_counts = xcalloc(function->temp_count + 1, sizeof(uint32_t));
	vec_for_each(instruction, &function->code)
		count_uses(instruction, use_counts);
	vec_for_each(load, &function->code)
		if (load->op == IR_LOAD && load->size == 8 && load->place.space == IR_THREAD &&
		    !load->place.base.kind && use_counts[load->result.number] == 1)
			fuse_load(load, function->code.items + function->code.count);
	free(use_counts);
	return ir_compact(function);
}

static bool run(bool (*pass)(struct ir_function *), const char *name, struct ir_function *function,
                struct ir_observer observer)
{
	bool changed = pass(function);
	if (changed && observer.observe)
		observer.observe(observer.argument, name, function);
	return changed;
}

void ir_optimize(struct ir_function *function, struct ir_observer observer)
{
	bool changed = true;
	for (int round = 0; changed && round < ROUNDS_MAX; round++) {
		changed = run(ir_fold, "fold", function, observer);
		changed |= run(ir_prune, "prune", function, observer);
		changed |= run(ir_thread_jumps, "thread jumps", function, observer);
	}
	run(ir_reuse_strings, "reuse strings", function, observer);
	run(ir_fuse_slots, "fuse slots", function, observer);
}
