#include "lang/check_action.h"

#include <string.h>

#include "lang/call_checkers.h"

/* Each keeps a value on the stack until its block's record is complete. */
#define DEFERRED_MAX 1000

static bool is_among(const char *name, const char *const *names)
{
	while (*names && strcmp(name, *names) != 0)
		names++;
	return *names;
}

/* By name, since those that only a kernel can do have no routine. */
static bool is_destructive(const char *name)
{
	static const char *const names[] = { "breakpoint", "chill", "copyout", "copyoutstr",
		                             "freopen",    "panic", "raise",   "stop",
		                             "system",     NULL };
	return is_among(name, names);
}

bool routine_is_destructive(const struct routine *routine)
{
	return is_destructive(routine->name);
}

static const struct routine *action_of(const struct syntax *statement)
{
	const struct routine *routine =
		statement->kind == SYNTAX_CALL ? routine_find(statement->text) : NULL;
	bool acts = routine && (routine->class == ROUTINE_CLASS_ACTION ||
	                        routine->class == ROUTINE_CLASS_FRAMES);
	return acts ? routine : NULL;
}

static bool aggregates(struct compiler *compiler, const struct syntax *statement)
{
	return statement->kind == SYNTAX_ASSIGN &&
	       names_aggregation(compiler, statement->operands.items[0]);
}

bool leads_to_action(struct compiler *compiler, const struct syntax *statement)
{
	if (statement->kind != SYNTAX_CONDITIONAL && statement->kind != SYNTAX_SEQUENCE)
		return action_of(statement) || aggregates(compiler, statement);
	for (size_t i = statement->kind == SYNTAX_CONDITIONAL; i < statement->operands.count; i++)
		if (leads_to_action(compiler, statement->operands.items[i]))
			return true;
	return false;
}

struct step {
	struct compiler *compiler;
	const struct syntax *statement;
};

static void forbid(struct step step, bool has_happened, const char *tag, const char *what,
                   const char *earlier)
{
	if (has_happened)
		fail(step.compiler, step.statement->position, tag, "%s may not follow %s", what,
		     earlier);
}

static void order_action(struct step step, struct block_order *order, enum routine_id id)
{
	const char *recording = "data-recording action(s)", *aggregating = "aggregating action(s)";
	switch (id) {
	case ROUTINE_SPECULATE:
		forbid(step, order->has_speculated, "D_SPEC_SPEC", "speculate( )", "speculate( )");
		forbid(step, order->has_committed, "D_SPEC_COMM", "speculate( )", "commit( )");
		forbid(step, order->has_recorded, "D_SPEC_DREC", "speculate( )", recording);
		forbid(step, order->has_aggregated, "D_SPEC_DREC", "speculate( )", aggregating);
		order->has_speculated = true;
		break;
	case ROUTINE_COMMIT:
		forbid(step, order->has_recorded, "D_COMM_DREC", "commit( )", recording);
		forbid(step, order->has_speculated, "D_COMM_DREC", "commit( )", "speculate( )");
		order->has_committed = true;
		break;
	case ROUTINE_DISCARD:
		break;
	default:
		forbid(step, order->has_speculated && id == ROUTINE_EXIT, "D_EXIT_SPEC", "exit( )",
		       "speculate( )");
		forbid(step, order->has_speculated && id == ROUTINE_FTRUNCATE, "D_ACT_SPEC",
		       "ftruncate( )", "speculate( )");
		forbid(step, order->has_committed, "D_DREC_COMM", "data-recording actions",
		       "commit( )");
		order->has_recorded = true;
	}
}

void check_order(struct compiler *compiler, struct block_order *order,
                 const struct syntax *statement)
{
	struct step step = { compiler, statement };
	if (aggregates(compiler, statement)) {
		forbid(step, order->has_committed, "D_AGG_COMM", "aggregating actions",
		       "commit( )");
		forbid(step, order->has_speculated, "D_AGG_SPEC", "aggregating actions",
		       "speculate( )");
		order->has_aggregated = true;
	}
	if (statement->kind == SYNTAX_CALL && is_destructive(statement->text))
		forbid(step, order->has_speculated, "D_ACT_SPEC", "destructive actions",
		       "speculate( )");
	const struct routine *action = action_of(statement);
	if (!action)
		return;
	order_action(step, order, action->id);
	if ((action->id == ROUTINE_DISCARD || action->id == ROUTINE_RAISE) &&
	    ++order->deferred_count > DEFERRED_MAX)
		fail(compiler, statement->position, "D_NOREG",
		     "a clause may have at most %d calls of discard( ) and raise( )", DEFERRED_MAX);
}

const struct node *check_freopen(struct compiler *compiler, const struct routine *routine,
                                 const struct syntax *call)
{
	static const struct format no_name;
	check_argument_count(compiler, call, 1, SIZE_MAX);
	const struct node *name = check_expression(compiler, call->operands.items[0]);
	if (name->kind == NODE_STRING && strcmp(name->text, ".") == 0)
		fail(compiler, name->position, "D_FREOPEN_INVALID",
		     "freopen( ) argument #1 cannot be \".\"");
	if (name->kind != NODE_STRING || *name->text || call->operands.count > 1)
		return check_printf(compiler, routine, call);
	struct node *node = node_call(compiler, routine, call->position, NULL, 0);
	node->call.format = &no_name;
	return node;
}
