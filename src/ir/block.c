/* Lowers the statements of a clause. A block is a run of statements with no `if` among them. Each
 * has a record of its own, so no path through a record is conditional. */
#include <signal.h>

#include "ir/lowering.h"

#define SIGNAL_MAX 64

struct deferred_call {
	enum ir_routine routine;
	struct ir_value operands[IR_OPERANDS_MAX];
};

struct block {
	struct lowering *lowering;
	const struct clause *clause;
	uint32_t end;
	bool is_recording;
	VEC(struct deferred_call) deferred; /* until the record is complete */
	struct ir_value exit_status;        /* absent until exit() is met */
};

static void begin_record(struct block *block)
{
	struct lowering *lowering = block->lowering;
	uint32_t index = block->clause->index, size = lowering->program->clauses[index].record_size;
	struct ir_value cursor = lower_call(lowering, IR_ROUTINE_RECORD_BEGIN,
	                                    OPERANDS(ir_constant(index), ir_constant(size)));
	lowering->record = ir_pointed(cursor, 0);
	block->is_recording = true;
}

static void call_outside_record(struct block *block, struct deferred_call call)
{
	if (block->is_recording)
		vec_push(&block->deferred, call);
	else
		lower_call(block->lowering, call.routine, call.operands);
}

static void lower_speculate(struct block *block, const struct node *node)
{
	struct lowering *lowering = block->lowering;
	struct ir_value id = lower_expression(lowering, node->operands[0]);
	struct ir_value token = lower_call(lowering, IR_ROUTINE_SPECULATION_TOKEN, OPERANDS(id));
	ir_branch(lowering->function, IR_EQUAL, token, ir_constant(0), block->end);
	begin_record(block);
	struct ir_value number = ir_constant(layout_number(lowering->program, node));
	lower_put(lowering, &lowering->record, (struct item){ .value = number });
	lower_put(lowering, &lowering->record, (struct item){ .value = token });
}

static void lower_commit_or_discard(struct block *block, const struct node *node)
{
	struct lowering *lowering = block->lowering;
	struct ir_value id = lower_expression(lowering, node->operands[0]);
	struct deferred_call report = {
		IR_ROUTINE_SPECULATION_REPORT,
		{ ir_constant(block->clause->index),
		  ir_constant(layout_number(lowering->program, node)),
		  lower_checked_call(lowering, IR_ROUTINE_SPECULATION_END, OPERANDS(id)) },
	};
	call_outside_record(block, report);
}

static void lower_signal(struct block *block, const struct node *node)
{
	struct ir_value number = ir_constant(SIGSTOP);
	if (node->operand_count) {
		number = lower_expression(block->lowering, node->operands[0]);
		lower_require(block->lowering, number, IR_NOT_ABOVE, SIGNAL_MAX,
		              FAULT_ILLEGAL_OPERATION);
	}
	call_outside_record(block, (struct deferred_call){ IR_ROUTINE_RAISE, { number } });
}

static bool calls(const struct node *node, enum routine_id id)
{
	return node->kind == NODE_CALL && node->call.routine->id == id;
}

static void lower_statement(struct block *block, const struct node *node)
{
	size_t beginning = lower_statement_begin(block->lowering, node);
	if (calls(node, ROUTINE_EXIT))
		block->exit_status = lower_expression(block->lowering, node->operands[0]);
	else if (calls(node, ROUTINE_SPECULATE))
		lower_speculate(block, node);
	else if (calls(node, ROUTINE_COMMIT) || calls(node, ROUTINE_DISCARD))
		lower_commit_or_discard(block, node);
	else if (calls(node, ROUTINE_RAISE) || calls(node, ROUTINE_STOP))
		lower_signal(block, node);
	else
		lower_expression(block->lowering, node);
	lower_statement_end(block->lowering, beginning);
}

/* speculate() comes before all that records, and begins the record itself. */
static bool starts_with_record(const struct node *const *statements, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (statement_records(statements[i]))
			return !calls(statements[i], ROUTINE_SPECULATE);
	return count == 0;
}

static void lower_block(struct lowering *lowering, const struct clause *clause,
                        const struct node *const *statements, size_t count)
{
	struct ir_function *function = lowering->function;
	struct block block = { .lowering = lowering,
		               .clause = clause,
		               .end = ir_new_label(function) };
	if (starts_with_record(statements, count))
		begin_record(&block);
	for (size_t i = 0; i < count; i++)
		lower_statement(&block, statements[i]);
	if (block.is_recording)
		lower_call(lowering, IR_ROUTINE_RECORD_COMMIT,
		           OPERANDS(ir_address(function, lowering->record)));
	/* Before the deferred calls, since a signal may stop or end the thread. */
	if (block.exit_status.kind)
		lower_call(lowering, IR_ROUTINE_EXIT, OPERANDS(block.exit_status));
	vec_for_each(call, &block.deferred)
		lower_call(lowering, call->routine, call->operands);
	vec_deinit(&block.deferred);
	if (block.exit_status.kind)
		lower_leave_after_exit(lowering);
	ir_label(function, block.end);
}

static void lower_list(struct lowering *lowering, const struct clause *clause,
                       const struct node *const *statements, size_t count);

static void lower_if(struct lowering *lowering, const struct clause *clause,
                     const struct node *node)
{
	struct ir_function *function = lowering->function;
	uint32_t otherwise = ir_new_label(function), end = ir_new_label(function);
	size_t first_else = 1 + node->then_count;
	lower_predicate(lowering, node->operands[0], false, otherwise);
	lower_list(lowering, clause, node->operands + 1, node->then_count);
	ir_jump(function, end);
	ir_label(function, otherwise);
	lower_list(lowering, clause, node->operands + first_else, node->operand_count - first_else);
	ir_label(function, end);
}

static void lower_list(struct lowering *lowering, const struct clause *clause,
                       const struct node *const *statements, size_t count)
{
	for (size_t start = 0, end; start < count; start = end + 1) {
		for (end = start; end < count && statements[end]->kind != NODE_IF;)
			end++;
		if (end > start)
			lower_block(lowering, clause, statements + start, end - start);
		if (end < count)
			lower_if(lowering, clause, statements[end]);
	}
}

void lower_body(struct lowering *lowering, const struct clause *clause)
{
	if (clause->statement_count)
		lower_list(lowering, clause, clause->statements, clause->statement_count);
	else
		lower_block(lowering, clause, NULL, 0);
}
