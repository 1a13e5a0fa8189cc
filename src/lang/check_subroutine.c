/* The subroutines whose arguments have rules beyond their types. */
#include <inttypes.h>
#include <string.h>

#include "lang/call_checkers.h"

/* For alloca and copyin, whose last argument is a size. */
const struct node *check_allocation(struct compiler *compiler, const struct routine *routine,
                                    const struct syntax *call)
{
	const struct node *node = check_plain_call(compiler, routine, call);
	const struct node *size = node->operands[node->operand_count - 1];
	uint64_t room = compiler->settings->scratch_size ?: SCRATCH_SIZE_DEFAULT;
	if (size->kind == NODE_INTEGER && size->value > room)
		fail(compiler, size->position, "D_ALLOCA_SIZE",
		     "%s( ) size %" PRIu64 " is larger than scratchsize, %" PRIu64, call->text,
		     size->value, room);
	return node;
}

/* A string is copied from where it lies, since giving it an address would take scratch memory. */
const struct node *check_bcopy(struct compiler *compiler, const struct routine *routine,
                               const struct syntax *call)
{
	const struct node **arguments = check_arguments(compiler, routine, call);
	const struct node *source = arguments[0];
	while (source->kind == NODE_CONVERT)
		source = source->operands[0];
	if (source->kind == NODE_STRING_ADDRESS) {
		arguments[0] = source->operands[0];
		routine = routine_at(ROUTINE_BCOPY_STRING);
	}
	return node_call(compiler, routine, call->position, arguments, call->operands.count);
}

static bool points_to_inet6_address(const struct type *type)
{
	return type->pointee->kind == TYPE_VOID ||
	       (type_is_record(type->pointee) && type->pointee->size == INET6_BYTES);
}

const struct node *check_inet_ntoa6(struct compiler *compiler, const struct routine *routine,
                                    const struct syntax *call)
{
	check_argument_count(compiler, call, 1, 2);
	const struct node **arguments = check_operands(compiler, call, 0);
	const struct type *type = arguments[0]->type;
	if (type_is_pointer(type) && !points_to_inet6_address(type))
		fail_argument(compiler, call, 0, "D_PROTO_ARG", "struct in6_addr *", type);
	convert_arguments(compiler, routine, call, arguments);
	if (call->operands.count == 2 && arguments[1]->kind != NODE_INTEGER)
		fail_argument(compiler, call, 1, "D_PROTO_ARG", "an integer constant",
		              arguments[1]->type);
	return node_call(compiler, routine, call->position, arguments, call->operands.count);
}
