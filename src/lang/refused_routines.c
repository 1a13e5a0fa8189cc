/* The routines of other DTraces that dscope cannot run. A call is still held against its prototype,
 * so that a mistake gets the tag that it gets there. */
#include <string.h>

#include "base/alloc.h"
#include "lang/check.h"

static const struct refusal {
	const char *name, *parameters;
	const char *size_tag; /* for an argument that is no positive constant */
} refusals[] = {
	{ "breakpoint", "", NULL },
	{ "chill", "i", NULL },
	{ "d_path", "a", NULL },
	{ "ddi_pathname", "al", NULL },
	{ "func", "a", NULL },
	{ "mod", "a", NULL },
	{ "msgdsize", "a", NULL },
	{ "msgsize", "a", NULL },
	{ "mutex_owned", "a", NULL },
	{ "mutex_owner", "a", NULL },
	{ "mutex_type_adaptive", "a", NULL },
	{ "mutex_type_spin", "a", NULL },
	{ "panic", "", NULL },
	{ "pcap", "ai", NULL },
	{ "rw_iswriter", "a", NULL },
	{ "rw_read_held", "a", NULL },
	{ "rw_write_held", "a", NULL },
	{ "stack", "|i", "D_STACK_SIZE" },
	{ "sym", "a", NULL },
};

static void check_prototype(struct compiler *compiler, const struct refusal *refusal,
                            const struct syntax *call)
{
	struct routine routine = { .name = refusal->name, .parameters = refusal->parameters };
	const struct node **arguments = check_arguments(compiler, &routine, call);
	if (refusal->size_tag && call->operands.count)
		require_size(compiler, call, arguments, 0, refusal->size_tag);
}

void reject_refused_routine(struct compiler *compiler, const struct syntax *call)
{
	for (size_t i = 0; i < ARRAY_LENGTH(refusals); i++) {
		if (strcmp(refusals[i].name, call->text) != 0)
			continue;
		check_prototype(compiler, &refusals[i], call);
		fail(compiler, call->position, TAG_UNSUPPORTED,
		     "dscope does not support %s( ): it needs the kernel, and dscope traces only "
		     "processes",
		     call->text);
	}
}
