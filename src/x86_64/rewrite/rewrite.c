#include "x86_64/rewrite/rewrite.h"

#include "image/sorted.h"
#include "x86_64/rewrite/emit.h"

static const char *find_function_site(struct code *code, struct hook *hook)
{
	const struct body *body = hook->body = code_body(code, hook->site->function);
	if (body->flaw)
		return body->flaw;
	if (hook->site->kind == PATCH_ENTRY) {
		hook->address = body->entry->address;
		return body->has_entry_in_table
		               ? "a jump table leads back to the function's first instruction"
		               : NULL;
	}
	size_t below = vec_count_up_to(&body->exits, hook->address);
	if (below == 0 || body->exits.items[below - 1].address != hook->address)
		return "the address is not one of the function's exits";
	return body->exit_flaw;
}

static const char *step_over_syscall(struct code *code, struct hook *hook)
{
	const char *flaw = code_flaw_at(code, hook->address);
	if (flaw)
		return flaw;
	const struct instruction *syscall = code_instruction_at(code, hook->address);
	hook->address = instruction_end(syscall);
	return syscall->flow == FLOW_SYSCALL ? NULL : "the instruction is not a system call";
}

/* Returns why the site has no instruction, or NULL. */
static const char *find_instruction(struct code *code, struct hook *hook)
{
	const char *flaw = NULL;
	if (hook->site->kind == PATCH_ENTRY || hook->site->kind == PATCH_EXIT)
		flaw = find_function_site(code, hook);
	else if (hook->site->kind == PATCH_AFTER_SYSCALL)
		flaw = step_over_syscall(code, hook);
	if (!flaw)
		flaw = code_flaw_at(code, hook->address);
	if (!flaw)
		hook->instruction = code_instruction_at(code, hook->address);
	return flaw;
}

static int by_firing_order(const void *left, const void *right)
{
	const struct hook *a = left, *b = right;
	int order = by_leading_address(a, b);
	if (!order)
		order = (int)a->site->kind - (int)b->site->kind;
	return order ? order : (a->site > b->site) - (a->site < b->site);
}

static const char *explain_failure(struct code *code, struct instruction *instruction)
{
	const struct instruction *previous = code_previous(code, instruction);
	if (code_is_signal_return(code, instruction->address) ||
	    (previous && code_is_signal_return(code, previous->address)))
		return "unwinders recognise the return from a signal handler by its bytes";
	if (!stays_in_place(instruction) && (instruction->traits & IS_IMMOVABLE))
		return "the instruction cannot run at another address";
	return "there is no room for a jump between the branch targets around it";
}

/* Whether only the system call before it will lead to an instruction's door. */
static bool keep_others_out(struct layout *layout, struct instruction *instruction)
{
	if (code_examine(layout->code, instruction) & IS_POINTED_TO)
		return false;
	instruction_list jumps = { 0 };
	code_jumps_to(layout->code, instruction, &jumps);
	bool is_done = layout_redirect(layout, &jumps);
	vec_deinit(&jumps);
	return is_done;
}

static void finish_hook(struct layout *layout, struct hook *hook)
{
	struct patch_site *site = hook->site;
	if (site->tactic == PATCH_FAILED) {
		site->failure = explain_failure(layout->code, hook->instruction);
	} else if (site->kind == PATCH_AFTER_SYSCALL) {
		hook->is_shared = !keep_others_out(layout, hook->instruction);
	} else if (site->kind == PATCH_ENTRY &&
	           !layout_redirect(layout, &hook->body->jumps_to_entry)) {
		site->tactic = PATCH_FAILED;
		site->failure =
			"a loop back to the function's first instruction cannot be redirected";
	}
}

/* Whether it is reached only from the hook before it, and so needs no door of its own. */
static bool is_follower(struct code *code, const hook_list *hooks, const struct hook *hook)
{
	const struct hook *before = hook;
	while (before > hooks->items && before->address == hook->address)
		before--;
	return instruction_end(before->instruction) == hook->address &&
	       !code_is_target(code, hook->instruction);
}

/* Followers come last: until they are taken, their bytes can be vacated for others' hops. */
static void place_hooks(struct layout *layout, hook_list *hooks)
{
	vec_for_each(hook, hooks)
		layout_reserve(layout, hook->instruction);
	vec_for_each(hook, hooks)
		if (!is_follower(layout->code, hooks, hook))
			layout_take_simply(layout, hook->instruction);
	vec_for_each(hook, hooks)
		if (!is_follower(layout->code, hooks, hook))
			layout_take(layout, hook->instruction);
	vec_for_each(hook, hooks)
		hook->site->tactic = layout_take(layout, hook->instruction);
	layout->may_pun = !layout->code->holds_go;
	vec_for_each(hook, hooks)
		hook->site->tactic = layout_take(layout, hook->instruction);
	size_t kept = 0;
	vec_for_each(hook, hooks) {
		finish_hook(layout, hook);
		if (hook->site->tactic != PATCH_FAILED)
			hooks->items[kept++] = *hook;
	}
	hooks->count = kept;
}

/* What could not be read may have held a branch target. */
static bool was_read_whole(const struct code *code)
{
	struct error ignored;
	return image_check(code->image, &ignored) == 0;
}

void rewrite_sites(struct code *code, struct patch_site *sites, size_t count, struct draft *draft)
{
	hook_list hooks = { 0 };
	for (size_t i = 0; i < count; i++) {
		struct hook hook = { .address = sites[i].address, .site = &sites[i] };
		sites[i].tactic = PATCH_FAILED;
		sites[i].failure = find_instruction(code, &hook);
		if (!sites[i].failure)
			vec_push(&hooks, hook);
	}
	vec_sort(&hooks, by_firing_order);
	struct layout layout;
	layout_init(&layout, code);
	place_hooks(&layout, &hooks);
	if (was_read_whole(code))
		emit_layout(&layout, &hooks, draft);
	else
		vec_for_each(hook, &hooks) {
			hook->site->tactic = PATCH_FAILED;
			hook->site->failure = "the module's file is corrupt or truncated";
		}
	layout_deinit(&layout);
	vec_deinit(&hooks);
}
