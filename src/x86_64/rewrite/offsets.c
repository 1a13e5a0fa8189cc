/* Where a probe on an arbitrary instruction has its site. */
#include <sys/syscall.h>

#include "image/sorted.h"
#include "x86_64/rewrite/code.h"

enum {
	LONGEST_FAREWELL = 4 /* in instructions */
};

static bool is_dead_padding(struct code *code, struct instruction *instruction)
{
	struct instruction *before = instruction;
	while (before && (before->traits & IS_FILLER))
		before = code_previous(code, before);
	return before && before != instruction &&
	       instruction->address < instruction_end(before) + code_dead_padding(code, before);
}

/* musl and Go give up a thread's stack just before they end the thread. */
static bool may_lack_stack(struct code *code, struct instruction *instruction)
{
	for (int i = 0; i < LONGEST_FAREWELL && instruction && instruction->flow == FLOW_PLAIN; i++)
		instruction = code_next(code, instruction);
	if (!instruction || instruction->flow != FLOW_SYSCALL)
		return false;
	size_t count;
	const struct patch_syscall *calls = code_syscalls(code, &count);
	size_t below = count_up_to(calls, count, sizeof *calls, instruction->address);
	return below && calls[below - 1].address == instruction->address &&
	       calls[below - 1].number == SYS_exit;
}

const char *code_site_before(struct code *code, struct patch_site *site)
{
	struct instruction *instruction = code_instruction_at(code, site->address);
	site->kind = PATCH_BEFORE;
	if (is_dead_padding(code, instruction))
		site->address = 0;
	else if (may_lack_stack(code, instruction))
		return "the thread is about to exit there, and may have no stack";
	if (!(instruction->traits & IS_ENDBR))
		return NULL;
	/* An endbr64 stays in place, and changes nothing that a clause could see. */
	struct instruction *next = code_next(code, instruction);
	if (site->function && site->function->address == site->address)
		site->kind = PATCH_ENTRY;
	else if (next && !code_is_target(code, next))
		site->address = next->address;
	else
		return "the instruction cannot run at another address";
	return NULL;
}
