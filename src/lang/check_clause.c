/* Checks clauses and their statements, and sums up what they need. */
#include <string.h>

#include "lang/check_action.h"

struct body_check {
	VEC(const struct node *) statements;
	struct block_order order;
};

struct clause_check {
	const struct syntax_clause *syntax;
	const struct node *predicate;
	struct body_check body;
};

static void check_statement(struct compiler *compiler, struct body_check *body,
                            const struct syntax *syntax);

static bool lacks_variable(const struct error *err)
{
	return strcmp(err->tag, "D_IDENT_UNDEF") == 0 || strcmp(err->tag, "D_VAR_UNDEF") == 0;
}

struct condition_check {
	const struct syntax *syntax;
	const struct node *node;
};

static void check_condition(struct compiler *compiler, void *argument)
{
	struct condition_check *condition = argument;
	condition->node = check_expression(compiler, condition->syntax);
}

/* As with a predicate, a branch may give the condition's variables their types. */
static const struct node *try_condition(struct compiler *compiler, const struct syntax *syntax)
{
	struct condition_check condition = { .syntax = syntax };
	if (attempt(compiler, check_condition, &condition) < 0 && !lacks_variable(compiler->err))
		fail_again(compiler);
	return condition.node;
}

/* `condition` is NULL if it could not be checked yet. */
static const struct node *check_branches(struct compiler *compiler, const struct syntax *syntax,
                                         const struct node *condition)
{
	struct body_check operands = { 0 };
	list_push(compiler, &operands.statements, condition);
	check_statement(compiler, &operands, syntax->operands.items[1]);
	size_t then_count = operands.statements.count - 1;
	operands.order = (struct block_order){ 0 };
	check_statement(compiler, &operands, syntax->operands.items[2]);
	if (!condition)
		condition = check_expression(compiler, syntax->operands.items[0]);
	if (!type_is_scalar(condition->type))
		fail(compiler, condition->position,
		     syntax->kind == SYNTAX_IF ? "D_PRED_SCALAR" : "D_OP_SCALAR",
		     "a condition must be of scalar type");
	operands.statements.items[0] = condition;
	struct node *node = node_create(compiler, NODE_IF, &type_void, syntax->position,
	                                operands.statements.items, operands.statements.count);
	node->then_count = then_count;
	return node;
}

/* An action must be a whole statement. So is each side of a comma, and each branch of a ?:. As in
 * dtrace, the branch that a constant ?: does not pick is not even checked. */
static void check_statement(struct compiler *compiler, struct body_check *body,
                            const struct syntax *syntax)
{
	if (syntax->kind == SYNTAX_SEQUENCE) {
		for (size_t i = 0; i < syntax->operands.count; i++)
			check_statement(compiler, body, syntax->operands.items[i]);
		return;
	}
	if (syntax->kind == SYNTAX_CONDITIONAL || syntax->kind == SYNTAX_IF) {
		const struct node *condition = try_condition(compiler, syntax->operands.items[0]);
		if (syntax->kind == SYNTAX_CONDITIONAL && condition &&
		    condition->kind == NODE_INTEGER) {
			check_statement(compiler, body,
			                syntax->operands.items[condition->value ? 1 : 2]);
			return;
		}
		if (syntax->kind == SYNTAX_IF || leads_to_action(compiler, syntax)) {
			list_push(compiler, &body->statements,
			          check_branches(compiler, syntax, condition));
			body->order = (struct block_order){ 0 };
			return;
		}
	}
	check_order(compiler, &body->order, syntax);
	const struct node *effect = check_effect(compiler, syntax);
	if (type_has_frames(effect->type))
		effect = node_call(compiler, routine_at(ROUTINE_TRACE), effect->position, &effect,
		                   1);
	list_push(compiler, &body->statements, effect);
}

static void check_body(struct compiler *compiler, void *argument)
{
	struct clause_check *check = argument;
	check->body = (struct body_check){ 0 };
	const syntax_list *statements = &check->syntax->statements;
	for (size_t i = 0; i < statements->count; i++)
		check_statement(compiler, &check->body, statements->items[i]);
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

static void note_destruction(struct usage *usage, const struct node *call)
{
	enum routine_id id = call->call.routine->id;
	usage->signals |= id == ROUTINE_RAISE || id == ROUTINE_STOP;
	usage->writes_memory |= id == ROUTINE_COPYOUT || id == ROUTINE_COPYOUTSTR;
	if (!usage->destructive_call)
		usage->destructive_call = call;
}

static void note_usage(struct usage *usage, const struct node *node)
{
	if (node->kind == NODE_BUILTIN && node->builtin->id <= BUILTIN_ARG11)
		usage->args |= 1U << (node->builtin->id - BUILTIN_ARG0);
	if (node->kind == NODE_BUILTIN && node->builtin->id == BUILTIN_ERRNO)
		usage->uses_errno = true;
	note_builtin_usage(usage, node);
	if (node->kind == NODE_DEREFERENCE || node->kind == NODE_STRING_AT ||
	    (node->kind == NODE_CALL && node->call.routine->reads_memory))
		usage->reads_memory = true;
	if (node->kind == NODE_CALL && routine_is_destructive(node->call.routine))
		note_destruction(usage, node);
	for (size_t i = 0; i < node->operand_count; i++)
		note_usage(usage, node->operands[i]);
}

static struct clause check_clause(struct compiler *compiler, const struct syntax_clause *syntax)
{
	struct clause_check check = { .syntax = syntax };
	compiler->clause = syntax;
	check_both_halves(compiler, &check);
	compiler->clause = NULL;
	struct clause clause = {
		.position = syntax->descriptions.items[0].position,
		.descriptions = syntax->descriptions.items,
		.description_count = syntax->descriptions.count,
		.predicate = check.predicate,
		.statements = check.body.statements.items,
		.statement_count = check.body.statements.count,
	};
	if (clause.predicate)
		note_usage(&clause.usage, clause.predicate);
	vec_for_each(statement, &check.body.statements)
		note_usage(&clause.usage, *statement);
	return clause;
}

static bool is_sampled(const struct clause *clause)
{
	for (size_t i = 0; i < clause->description_count; i++)
		if (strncmp(clause->descriptions[i].name, "profile-", strlen("profile-")) == 0)
			return true;
	return false;
}

/* A probe's site knows where its return address lies, which needs no tables in the target. A sample
 * has no site, and in a script that has stacks, ucaller must agree with them. */
static void choose_walked_callers(struct usage *whole, struct clause *clauses, size_t count)
{
	bool has_stacks = whole->walks_stack;
	for (struct clause *clause = clauses; clause < clauses + count; clause++) {
		if (!clause->usage.uses_caller || !(has_stacks || is_sampled(clause)))
			continue;
		clause->usage.uses_caller = false;
		clause->usage.walks_stack = whole->walks_stack = true;
	}
}

void check_program(struct compiler *compiler)
{
	struct program *program = &compiler->program;
	size_t count = compiler->clauses.count;
	struct clause *clauses = arena_alloc(&compiler->arena, count * sizeof *clauses);
	compiler->assigns_utag = script_assigns(compiler, builtin_at(BUILTIN_UTAG)->name);
	for (size_t i = 0; i < count; i++) {
		clauses[i] = check_clause(compiler, compiler->clauses.items[i]);
		clauses[i].index = i;
		program->usage.args |= clauses[i].usage.args;
		program->usage.reads_memory |= clauses[i].usage.reads_memory;
		program->usage.uses_errno |= clauses[i].usage.uses_errno;
		program->usage.uses_tag |= clauses[i].usage.uses_tag;
		program->usage.walks_stack |= clauses[i].usage.walks_stack;
		program->usage.signals |= clauses[i].usage.signals;
		program->usage.writes_memory |= clauses[i].usage.writes_memory;
		if (!program->usage.destructive_call)
			program->usage.destructive_call = clauses[i].usage.destructive_call;
	}
	choose_walked_callers(&program->usage, clauses, count);
	program->clauses = clauses;
	program->clause_count = count;
	program->variables = compiler->variables.items;
	program->variable_count = compiler->variables.count;
	program->aggregations = compiler->aggregations.items;
	program->aggregation_count = compiler->aggregations.count;
}
