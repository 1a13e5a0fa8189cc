/* The routines of other DTraces that dscope cannot run. A call is still held against its prototype,
 * so that a mistake gets the tag that it gets there. */
#include <string.h>

#include "base/alloc.h"
#include "lang/check.h"

#define KERNEL ": it needs the kernel, and dscope traces only processes"
#define STACKS ": it does not walk stacks or name addresses"

static const struct refusal {
	const char *name, *parameters, *reason;
	/* For a constant that is not positive, and for a second one that is negative. */
	const char *size_tags[2];
} refusals[] = {
	{ "breakpoint", "", KERNEL, { 0 } },
	{ "chill", "i", KERNEL, { 0 } },
	{ "d_path", "a", KERNEL, { 0 } },
	{ "ddi_pathname", "al", KERNEL, { 0 } },
	{ "func", "a", KERNEL, { 0 } },
	{ "jstack", "|ii", STACKS, { "D_USTACK_FRAMES", "D_USTACK_STRSIZE" } },
	{ "mod", "a", KERNEL, { 0 } },
	{ "msgdsize", "a", KERNEL, { 0 } },
	{ "msgsize", "a", KERNEL, { 0 } },
	{ "mutex_owned", "a", KERNEL, { 0 } },
	{ "mutex_owner", "a", KERNEL, { 0 } },
	{ "mutex_type_adaptive", "a", KERNEL, { 0 } },
	{ "mutex_type_spin", "a", KERNEL, { 0 } },
	{ "panic", "", KERNEL, { 0 } },
	{ "pcap", "ai", KERNEL, { 0 } },
	{ "rw_iswriter", "a", KERNEL, { 0 } },
	{ "rw_read_held", "a", KERNEL, { 0 } },
	{ "rw_write_held", "a", KERNEL, { 0 } },
	{ "stack", "|i", KERNEL, { "D_STACK_SIZE" } },
	{ "sym", "a", KERNEL, { 0 } },
	{ "uaddr", "a", STACKS, { 0 } },
	{ "ufunc", "a", STACKS, { 0 } },
	{ "umod", "a", STACKS, { 0 } },
	{ "ustack", "|ii", STACKS, { "D_USTACK_FRAMES", "D_USTACK_STRSIZE" } },
	{ "usym", "a", STACKS, { 0 } },
};

static void check_prototype(struct compiler *compiler, const struct refusal *refusal,
                            const struct syntax *call)
{
	struct routine routine = { .name = refusal->name, .parameters = refusal->parameters };
	const struct node **arguments = check_arguments(compiler, &routine, call);
	for (size_t i = 0; refusal->size_tags[0] && i < call->operands.count; i++)
		if (arguments[i]->kind != NODE_INTEGER || (int64_t)arguments[i]->value < (i == 0))
			fail(compiler, arguments[i]->position, refusal->size_tags[i],
			     "%s( ) argument #%zu must be a %s integer constant", call->text, i + 1,
			     i == 0 ? "positive" : "non-negative");
}

void reject_refused_routine(struct compiler *compiler, const struct syntax *call)
{
	for (size_t i = 0; i < ARRAY_LENGTH(refusals); i++) {
		if (strcmp(refusals[i].name, call->text) != 0)
			continue;
		check_prototype(compiler, &refusals[i], call);
		fail(compiler, call->position, TAG_UNSUPPORTED, "dscope does not support %s( )%s",
		     call->text, refusals[i].reason);
	}
}
