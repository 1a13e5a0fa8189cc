/* Finds what an IFUNC's resolver can return, from the addresses of functions that it loads. */
#include "x86_64/rewrite/code.h"

enum {
	HELPER_DEPTH = 2
};

typedef VEC(const struct image_function *) function_list;

static void add_loaded(struct code *code, const struct instruction *instruction,
                       function_list *found)
{
	uint64_t address = code_operand_address(code, instruction);
	if (!address)
		return;
	struct effects effects = effects_of(instruction);
	if (effects.accesses_memory)
		address = instruction->flow == FLOW_PLAIN
		                  ? image_relocated_pointer(code->image, address)
		                  : 0;
	if (!image_range_holds(code->text, address))
		return;
	const struct image_function *function =
		image_function_or_unwind_entry(code->image, address);
	vec_for_each(known, found)
		if (*known == function)
			return;
	if (function)
		vec_push(found, function);
}

static void search(struct code *code, const struct image_function *resolver, int depth,
                   function_list *found)
{
	const struct body *body = code_body(code, resolver);
	VEC(uint64_t) helpers = { 0 };
	size_t known = found->count;
	for (size_t i = 0; !body->flaw && i < body->parts.count; i++)
		for (struct instruction *instruction =
		             code_instruction_at(code, body->parts.items[i].start);
		     instruction && instruction->address < body->parts.items[i].end;
		     instruction = code_next(code, instruction)) {
			add_loaded(code, instruction, found);
			if (is_direct_transfer(instruction) &&
			    !body_holds(body, instruction->target))
				vec_push(&helpers, instruction->target);
		}
	/* A resolver that loads nothing leaves the choice to a helper. */
	if (found->count == known && depth < HELPER_DEPTH)
		vec_for_each(address, &helpers) {
			const struct image_function *helper =
				image_function_or_unwind_entry(code->image, *address);
			if (helper)
				search(code, helper, depth + 1, found);
		}
	vec_deinit(&helpers);
}

const struct image_function *const *
code_implementations(struct code *code, const struct image_function *ifunc, size_t *count)
{
	function_list found = { 0 };
	search(code, ifunc, 0, &found);
	*count = found.count;
	const struct image_function *const *kept =
		found.count
			? arena_memdup(&code->arena, found.items, found.count * sizeof *found.items)
			: NULL;
	vec_deinit(&found);
	return kept;
}
