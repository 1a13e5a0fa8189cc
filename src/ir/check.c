/* Checks that a function is well formed, and prints one. */
#include "ir/ir.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const struct {
	const char *name;
	size_t operand_count;
} ops[] = {
#define X(name, operands, traits) { #name, operands },
	IR_OPS(X)
#undef X
};

static const char *const routine_names[] = { "on_error", "guarded",
#define X(id, name, ...) #name,
	                                     IR_RUNTIME_ROUTINES(X)
#undef X
};

/* Sets of temporaries, a bit each. NULL stands for a point that no path has reached. */
struct checker {
	const struct ir_function *function;
	size_t words;
	uint64_t *set_here, **set_at_label;
	bool *label_passed;
};

static const char *shape_flaw(const struct ir_instruction *instruction)
{
	size_t count = 0;
	while (count < IR_OPERANDS_MAX && instruction->operands[count].kind)
		count++;
	enum ir_op op = instruction->op;
	if (op != IR_CALL && count != ops[op].operand_count)
		return "has the wrong number of operands";
	bool yields = ir_has(op, IR_YIELDS) && (op != IR_CALL || instruction->result.kind);
	if (instruction->result.kind != (yields ? IR_TEMP : IR_ABSENT))
		return "has the wrong kind of result";
	bool sized = op == IR_EXTEND || op == IR_LOAD || ir_has(op, IR_WRITES);
	if (sized && (instruction->size > 8 || __builtin_popcount(instruction->size) != 1))
		return "has a bad size";
	if (instruction->place.space == IR_LITERAL &&
	    (ir_has(op, IR_WRITES) || instruction->place.base.kind))
		return "writes or indexes a literal";
	return NULL;
}

static const char *temp_flaw(struct checker *checker, struct ir_instruction instruction)
{
	struct ir_value *uses[IR_OPERANDS_MAX + 1];
	uint64_t *set = checker->set_here;
	for (size_t i = ir_uses(&instruction, uses); i--;) {
		uint64_t temp = uses[i]->number;
		if (uses[i]->kind != IR_TEMP)
			continue;
		if (temp >= checker->function->temp_count ||
		    (set && !(set[temp / 64] >> temp % 64 & 1)))
			return "reads a temporary that may be unset";
	}
	uint64_t result = instruction.result.number;
	if (instruction.result.kind && result >= checker->function->temp_count)
		return "sets an unknown temporary";
	if (instruction.result.kind && set)
		set[result / 64] |= UINT64_C(1) << result % 64;
	return NULL;
}

static void meet(const struct checker *checker, uint64_t **into, const uint64_t *from)
{
	if (from && !*into)
		*into = xmemdup(from, checker->words * sizeof *from);
	for (size_t i = 0; from && i < checker->words; i++)
		(*into)[i] &= from[i];
}

static const char *flow_flaw(struct checker *checker, const struct ir_instruction *instruction)
{
	uint32_t label = instruction->label;
	if (instruction->op == IR_LABEL || ir_has(instruction->op, IR_GOES_TO)) {
		if (label >= checker->function->label_count || checker->label_passed[label])
			return "names a label that does not lie ahead";
		meet(checker, &checker->set_at_label[label], checker->set_here);
	}
	if (instruction->op == IR_LABEL || ir_has(instruction->op, IR_NEVER_NEXT)) {
		free(checker->set_here);
		checker->set_here = NULL;
	}
	if (instruction->op == IR_LABEL) {
		checker->label_passed[label] = true;
		checker->set_here = checker->set_at_label[label];
		checker->set_at_label[label] = NULL;
	}
	return NULL;
}

static int check_code(struct checker *checker, struct error *err)
{
	const struct ir_function *function = checker->function;
	for (size_t at = 0; at < function->code.count; at++) {
		const struct ir_instruction *instruction = &function->code.items[at];
		const char *flaw = shape_flaw(instruction);
		flaw = flaw ? flaw : temp_flaw(checker, *instruction);
		flaw = flaw ? flaw : flow_flaw(checker, instruction);
		if (flaw)
			return error_set(err, "instruction %zu (%s) %s", at,
			                 ops[instruction->op].name, flaw);
	}
	for (uint32_t label = 0; label < function->label_count; label++)
		if (checker->set_at_label[label])
			return error_set(err, "label %" PRIu32 " is missing", label);
	return checker->set_here ? error_set(err, "the function does not return") : 0;
}

int ir_check(const struct ir_function *function, struct error *err)
{
	struct checker checker = { .function = function, .words = function->temp_count / 64 + 1 };
	checker.set_here = xcalloc(checker.words, sizeof(uint64_t));
	checker.set_at_label = xcalloc(function->label_count + 1, sizeof(uint64_t *));
	checker.label_passed = xcalloc(function->label_count + 1, sizeof(bool));
	int status = check_code(&checker, err);
	for (uint32_t label = 0; label < function->label_count; label++)
		free(checker.set_at_label[label]);
	free(checker.set_here);
	free(checker.set_at_label);
	free(checker.label_passed);
	return status;
}

static void dump_value(struct ir_value value, struct buffer *out)
{
	if (value.kind == IR_SLOT)
		buffer_printf(out, " thread[%" PRId64 "]", value.number);
	else if (value.kind)
		buffer_printf(out, " %s%" PRId64, value.kind == IR_TEMP ? "t" : "", value.number);
}

static void dump_name(const struct ir_instruction *instruction, struct buffer *out)
{
	static const char *const relations[] = { "==", "!=", "<",   ">=", ">",
		                                 "<=", "<u", ">=u", ">u", "<=u" };
	buffer_put_u8(out, ' ');
	for (const char *letter = ops[instruction->op].name; *letter; letter++)
		buffer_put_u8(out, tolower(*letter));
	if (instruction->size)
		buffer_printf(out, ".%u", instruction->size);
	if (instruction->is_signed)
		buffer_printf(out, ".signed");
	if (instruction->op == IR_COMPARE || instruction->op == IR_BRANCH)
		buffer_printf(out, " %s", relations[instruction->relation]);
	if (instruction->op == IR_CALL)
		buffer_printf(out, " %s", routine_names[instruction->routine]);
}

static void dump_instruction(const struct ir_instruction *instruction, struct buffer *out)
{
	static const char *const spaces[] = { "thread", "memory", "literal" };
	if (instruction->result.kind) {
		dump_value(instruction->result, out);
		buffer_printf(out, " =");
	}
	dump_name(instruction, out);
	if (ir_has(instruction->op, IR_USES_PLACE)) {
		buffer_printf(out, " %s[%" PRId32, spaces[instruction->place.space],
		              instruction->place.offset);
		buffer_printf(out, "%s", instruction->place.base.kind ? " +" : "");
		dump_value(instruction->place.base, out);
		buffer_put_u8(out, ']');
	}
	for (size_t i = 0; i < IR_OPERANDS_MAX; i++)
		dump_value(instruction->operands[i], out);
	if (ir_has(instruction->op, IR_GOES_TO))
		buffer_printf(out, " L%" PRIu32, instruction->label);
}

void ir_dump(const struct ir_function *function, struct buffer *out)
{
	for (size_t at = 0; at < function->code.count; at++) {
		const struct ir_instruction *instruction = &function->code.items[at];
		if (instruction->op == IR_LABEL)
			buffer_printf(out, "L%" PRIu32 ":%s", instruction->label,
			              instruction->is_rare ? " rare" : "");
		else
			dump_instruction(instruction, out);
		buffer_put_u8(out, '\n');
	}
}
