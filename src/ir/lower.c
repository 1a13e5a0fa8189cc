/* Lowers whole firings: their clauses, each with its predicate, its record and its faults. */
#include "ir/lowering.h"

#include <string.h>

#include "ir/passes.h"

struct ir_value lower_call(struct lowering *lowering, enum ir_routine routine,
                           const struct ir_value operands[IR_OPERANDS_MAX])
{
	struct ir_instruction call = { .op = IR_CALL, .routine = routine };
	memcpy(call.operands, operands, sizeof call.operands);
	return ir_add(lowering->function, call);
}

struct ir_value lower_checked_call(struct lowering *lowering, enum ir_routine routine,
                                   const struct ir_value operands[IR_OPERANDS_MAX])
{
	struct ir_value result = lower_call(lowering, routine, operands);
	ir_branch(lowering->function, IR_EQUAL, result, ir_constant(0), lowering->fault_label);
	return result;
}

struct ir_value lower_string_call(struct lowering *lowering, enum ir_routine routine,
                                  const struct ir_value operands[IR_OPERANDS_MAX])
{
	lowering->makes_strings = true;
	return lower_checked_call(lowering, routine, operands);
}

void lower_require(struct lowering *lowering, struct ir_value value, enum ir_relation relation,
                   int64_t bound, enum fault fault)
{
	struct ir_function *function = lowering->function;
	uint32_t fine = ir_new_label(function);
	ir_branch(function, relation, value, ir_constant(bound), fine);
	ir_rare_label(function, ir_new_label(function));
	ir_store(function, ir_thread(GS_CONTEXT(fault)), 8, ir_constant(fault));
	ir_store(function, ir_thread(GS_CONTEXT(fault_value)), 8, value);
	ir_jump(function, lowering->fault_label);
	ir_label(function, fine);
}

static bool assigns_inside(const struct node *node)
{
	for (size_t i = 0; i < node->operand_count; i++) {
		const struct node *operand = node->operands[i];
		if (operand->kind == NODE_ASSIGN || operand->kind == NODE_UPDATE ||
		    assigns_inside(operand))
			return true;
	}
	return false;
}

/* No temporary string outlives its statement, so each frees those before it. That store is taken
 * back if the statement turns out to make none. */
size_t lower_statement_begin(struct lowering *lowering, const struct node *node)
{
	lowering->makes_strings = false;
	lowering->copies_local_strings = assigns_inside(node);
	ir_store(lowering->function, ir_thread(GS_CONTEXT(strings_used)), 8, ir_constant(0));
	return lowering->function->code.count - 1;
}

void lower_statement_end(struct lowering *lowering, size_t beginning)
{
	if (!lowering->makes_strings)
		lowering->function->code.items[beginning] =
			(struct ir_instruction){ .op = IR_NOTHING };
}

void lower_predicate(struct lowering *lowering, const struct node *predicate, bool wanted,
                     uint32_t label)
{
	size_t beginning = lower_statement_begin(lowering, predicate);
	lower_condition(lowering, predicate, wanted, label);
	lower_statement_end(lowering, beginning);
}

void lower_leave_after_exit(struct lowering *lowering)
{
	ir_branch(lowering->function, IR_UNEQUAL,
	          lower_call(lowering, IR_ROUTINE_HAS_EXITED, NO_OPERANDS), ir_constant(0),
	          lowering->exit_label);
}

static void lower_clause(struct lowering *lowering, const struct clause *clause)
{
	struct ir_function *function = lowering->function;
	uint32_t end = ir_new_label(function);
	lowering->fault_label = ir_new_label(function);
	lowering->clause_index = clause->index;
	if (clause->predicate)
		lower_predicate(lowering, clause->predicate, false, end);
	lower_body(lowering, clause);
	ir_jump(function, end);
	ir_rare_label(function, lowering->fault_label);
	lower_call(lowering, lowering->fault_handler, OPERANDS(ir_constant(clause->index)));
	if (lowering->fault_handler == IR_ROUTINE_ON_ERROR)
		lower_leave_after_exit(lowering);
	ir_label(function, end);
}

static void free_scratch(struct ir_function *function)
{
	ir_store(function, ir_thread(GS_CONTEXT(scratch_used)), 8, ir_constant(0));
	ir_store(function, ir_thread(GS_CONTEXT(next_token)), 8, ir_constant(0));
}

/* Each clause from the place `first_fresh` on starts with empty scratch memory. */
static void lower_clauses(struct lowering *lowering, struct clause_list list, size_t first_fresh)
{
	lowering->exit_label = ir_new_label(lowering->function);
	for (size_t i = 0; i < list.count; i++) {
		if (i && i >= first_fresh)
			free_scratch(lowering->function);
		lower_clause(lowering, &lowering->program->source->clauses[list.clauses[i]]);
	}
	ir_label(lowering->function, lowering->exit_label);
}

static void finish(struct ir_function *function)
{
	ir_add(function, (struct ir_instruction){ .op = IR_RETURN });
	ir_compact(function);
}

/* Makes each this-> variable that may be read first 0 or "", and says if scratch is used. */
static bool clear_locals(struct lowering *lowering, struct clause_list list, bool *cleared)
{
	bool uses_scratch = false;
	for (size_t i = 0; i < list.count; i++) {
		struct clause_layout *clause = &lowering->program->clauses[list.clauses[i]];
		uses_scratch |= clause->uses_scratch;
		vec_for_each(variable, &clause->inherited) {
			if (cleared[(*variable)->index])
				continue;
			cleared[(*variable)->index] = true;
			lower_clear_local(lowering, *variable);
		}
	}
	return uses_scratch;
}

/* From this one on, no clause reads a this-> variable through which it could reach the scratch
 * memory of an earlier one. */
static size_t first_independent_clause(const struct ir_program *program,
                                       const struct ir_firing *firing)
{
	for (size_t i = 0; i < firing->on_error.count; i++)
		if (program->clauses[firing->on_error.clauses[i]].inherited.count)
			return firing->list.count;
	size_t first = firing->list.count;
	while (first && !program->clauses[firing->list.clauses[first - 1]].inherited.count)
		first--;
	return first;
}

/* ERROR clauses are part of the firing that faults: they share its this-> and its scratch. */
void ir_lower_firing(const struct ir_program *program, const struct ir_firing *firing,
                     struct ir_function *function)
{
	struct lowering lowering = {
		.program = program,
		.function = function,
		.forms = firing->forms,
		.fault_handler = firing->on_error.count ? IR_ROUTINE_ON_ERROR : IR_ROUTINE_FAULT,
	};
	bool *cleared = xcalloc(program->source->variable_count + 1, sizeof(bool));
	bool uses_scratch = clear_locals(&lowering, firing->list, cleared);
	uses_scratch |= clear_locals(&lowering, firing->on_error, cleared);
	free(cleared);
	if (uses_scratch)
		free_scratch(function);
	lower_clauses(&lowering, firing->list,
	              uses_scratch ? first_independent_clause(program, firing) : SIZE_MAX);
	finish(function);
}

void ir_lower_on_error(const struct ir_program *program, struct clause_list on_error,
                       struct ir_function *function)
{
	static const struct argument_form values[PROBE_ARGS_MAX];
	struct lowering lowering = { .program = program,
		                     .function = function,
		                     .forms = values,
		                     .fault_handler = IR_ROUTINE_FAULT };
	struct ir_value clause = ir_add(function, (struct ir_instruction){ .op = IR_PARAMETER });
	lower_call(&lowering, IR_ROUTINE_FAULT, OPERANDS(clause));
	lower_call(&lowering, IR_ROUTINE_ERROR_ENTER, OPERANDS(clause));
	lower_clauses(&lowering, on_error, SIZE_MAX);
	lower_call(&lowering, IR_ROUTINE_ERROR_LEAVE, NO_OPERANDS);
	finish(function);
}

/* The this-> variables are not cleared yet when a guard runs. */
static bool reads_local(const struct node *node)
{
	for (size_t i = 0; i < node->operand_count; i++)
		if (reads_local(node->operands[i]))
			return true;
	return node->kind == NODE_VARIABLE && node->variable->scope == SCOPE_CLAUSE;
}

static bool only_tests(struct ir_function *function)
{
	vec_for_each(instruction, &function->code)
		if (instruction->op == IR_CALL || ir_has(instruction->op, IR_WRITES))
			return false;
	return true;
}

bool ir_lower_guard(const struct ir_program *program, const struct ir_firing *firing,
                    struct ir_function *function)
{
	uint32_t run = ir_new_label(function);
	struct lowering lowering = {
		.program = program, .function = function, .forms = firing->forms, .fault_label = run
	};
	for (size_t i = 0; i < firing->list.count; i++) {
		const struct clause *clause = &program->source->clauses[firing->list.clauses[i]];
		if (!clause->predicate || reads_local(clause->predicate))
			return false;
		lowering.clause_index = clause->index;
		lower_predicate(&lowering, clause->predicate, true, run);
	}
	if (!only_tests(function))
		return false;
	ir_add(function, (struct ir_instruction){ .op = IR_RETURN });
	ir_rare_label(function, run);
	lower_call(&lowering, IR_ROUTINE_GUARDED, NO_OPERANDS);
	finish(function);
	return true;
}
