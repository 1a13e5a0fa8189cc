/* The routines that yield stacks and symbols. Only the consumer can name their frames, so they can
 * be recorded and be keys of aggregations, and nothing else. */
#include <sys/param.h>

#include "abi/stack.h"
#include "lang/call_checkers.h"

/* The second argument is dtrace's room for the names of interpreted frames, which need none here.
 */
const struct node *check_stack(struct compiler *compiler, const struct routine *routine,
                               const struct syntax *call)
{
	const struct lang_settings *settings = compiler->settings;
	const struct node **arguments = check_arguments(compiler, routine, call);
	uint64_t frames =
		routine->id == ROUTINE_JSTACK ? settings->jstack_frames : settings->ustack_frames;
	if (call->operands.count > 0) {
		require_size(compiler, call, arguments, 0, "D_USTACK_FRAMES");
		frames = arguments[0]->value;
	}
	if (call->operands.count > 1)
		require_size(compiler, call, arguments, 1, "D_USTACK_STRSIZE");
	const struct node *limit = node_integer(
		compiler, &type_size, frames ? MIN(frames, STACK_FRAMES_MAX) : STACK_FRAMES_DEFAULT,
		call->position);
	return node_call(compiler, routine, call->position, &limit, 1);
}

void require_size(struct compiler *compiler, const struct syntax *call,
                  const struct node **arguments, size_t index, const char *tag)
{
	const struct node *size = arguments[index];
	if (size->kind != NODE_INTEGER || (int64_t)size->value < (index == 0))
		fail(compiler, size->position, tag,
		     "%s( ) argument #%zu must be a %s integer constant", call->text, index + 1,
		     index == 0 ? "positive" : "non-negative");
}

void refuse_frames(struct compiler *compiler, const struct node *value, const char *tag,
                   const char *use)
{
	if (type_has_frames(value->type))
		fail(compiler, value->position, tag,
		     "%s( ) cannot be %s: it can be a statement, a key of an aggregation, or an "
		     "argument of printf( )",
		     value->call.routine->name, use);
}
