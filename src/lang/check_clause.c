/* Checks clauses and their statements, and sums up what they need. */
#include <string.h>

#include "lang/check.h"

struct clause_check {
	const struct syntax_clause *syntax;
	const struct node *predicate;
	VEC(const struct node *) statements;
};

/* An action must be a whole statement. As in dtrace, so is each side of a comma, and the branch
 * that a constant condition picks. */
static void check_statement(struct compiler *compiler, struct clause_check *check,
                            const struct syntax *syntax)
{
	if (syntax->kind == SYNTAX_SEQUENCE) {
		for (size_t i = 0; i < syntax->operands.count; i++)
			check_statement(compiler, check, syntax->operands.items[i]);
		return;
	}
	if (syntax->kind == SYNTAX_CONDITIONAL) {
		const struct node *condition =
			check_expression(compiler, syntax->operands.items[0]);
		if (condition->kind == NODE_INTEGER) {
			check_statement(compiler, check,
			                syntax->operands.items[condition->value ? 1 : 2]);
			return;
		}
	}
	list_push(compiler, &check->statements, check_effect(compiler, syntax));
}

static void check_body(struct compiler *compiler, void *argument)
{
	struct clause_check *check = argument;
	check->statements.count = 0;
	const syntax_list *statements = &check->syntax->statements;
	for (size_t i = 0; i < statements->count; i++)
		check_statement(compiler, check, statements->items[i]);
}

static void check_predicate(struct compiler *compiler, void *argument)
{
	struct clause_check *check = argument;
	if (!check->syntax->predicate)
		return;
	check->predicate = check_expression(compiler, check->syntax->predicate);
	if (!type_is_scalar(check->predicate->type))
		fail(compiler, check->predicate->position, "D_PRED_SCALAR",
		     "predicate result must be of scalar type");
}

static bool lacks_variable(const struct error *err)
{
	return strcmp(err->tag, "D_IDENT_UNDEF") == 0 || strcmp(err->tag, "D_VAR_UNDEF") == 0;
}

/* Either half may give a variable its type: `/self->t == 0/ { self->t = timestamp; }` is as
 * common as `/this->n = arg0/ { trace(this->n); }`. */
static void check_both_halves(struct compiler *compiler, struct clause_check *check)
{
	if (attempt(compiler, check_body, check) == 0) {
		check_predicate(compiler, check);
		return;
	}
	if (!check->syntax->predicate || !lacks_variable(compiler->err))
		fail_again(compiler);
	struct error body_error = *compiler->err;
	if (attempt(compiler, check_predicate, check) < 0) {
		/* The body may have been about to make the variable that the predicate lacks. */
		if (lacks_variable(compiler->err))
			*compiler->err = body_error;
		fail_again(compiler);
	}
	check_body(compiler, check);
}

static void note_usage(struct usage *usage, const struct node *node)
{
	if (node->kind == NODE_BUILTIN && node->builtin->id <= BUILTIN_ARG11)
		usage->args |= 1U << (node->builtin->id - BUILTIN_ARG0);
	if (node->kind == NODE_BUILTIN && node->builtin->id == BUILTIN_ERRNO)
		usage->uses_errno = true;
	if (node->kind == NODE_DEREFERENCE || node->kind == NODE_STRING_AT ||
	    (node->kind == NODE_CALL && node->call.routine->reads_memory))
		usage->reads_memory = true;
	for (size_t i = 0; i < node->operand_count; i++)
		note_usage(usage, node->operands[i]);
}

static struct clause check_clause(struct compiler *compiler, const struct syntax_clause *syntax)
{
	struct clause_check check = { .syntax = syntax };
	check_both_halves(compiler, &check);
	struct clause clause = {
		.position = syntax->descriptions.items[0].position,
		.descriptions = syntax->descriptions.items,
		.description_count = syntax->descriptions.count,
		.predicate = check.predicate,
		.statements = check.statements.items,
		.statement_count = check.statements.count,
		.makes_record = check.statements.count == 0,
	};
	if (clause.predicate)
		note_usage(&clause.usage, clause.predicate);
	vec_for_each(statement, &check.statements) {
		note_usage(&clause.usage, *statement);
		if ((*statement)->kind == NODE_CALL && node_is_action(*statement))
			clause.makes_record = true;
	}
	return clause;
}

void check_program(struct compiler *compiler)
{
	struct program *program = &compiler->program;
	size_t count = compiler->clauses.count;
	struct clause *clauses = arena_alloc(&compiler->arena, count * sizeof *clauses);
	for (size_t i = 0; i < count; i++) {
		clauses[i] = check_clause(compiler, compiler->clauses.items[i]);
		clauses[i].index = i;
		program->usage.args |= clauses[i].usage.args;
		program->usage.reads_memory |= clauses[i].usage.reads_memory;
		program->usage.uses_errno |= clauses[i].usage.uses_errno;
	}
	program->clauses = clauses;
	program->clause_count = count;
	program->variables = compiler->variables.items;
	program->variable_count = compiler->variables.count;
	program->aggregations = compiler->aggregations.items;
	program->aggregation_count = compiler->aggregations.count;
}
