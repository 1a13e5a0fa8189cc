/* Writes the trampolines of a finished layout, and the jumps that lead to them. */
#pragma once

#include "patch/draft.h"
#include "x86_64/rewrite/layout.h"

/* A site, tied to the instruction before which it fires. */
struct hook {
	uint64_t address;
	struct instruction *instruction;
	struct patch_site *site;
	const struct body *body; /* for entries and exits */
	bool is_shared;
};

/* Ascending by address, then in the order of firing. */
typedef VEC(struct hook) hook_list;

/* Every hook's instruction is taken. */
void emit_layout(struct layout *layout, const hook_list *hooks, struct draft *draft);
