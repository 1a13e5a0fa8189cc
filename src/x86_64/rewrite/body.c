/* Finds all parts of a function, its entry and its exits. */
#include "base/cursor.h"
#include "image/sorted.h"
#include "x86_64/rewrite/code.h"

bool body_holds(const struct body *body, uint64_t address)
{
	for (size_t i = 0; i < body->parts.count; i++)
		if (image_range_holds(body->parts.items[i], address))
			return true;
	return false;
}

static bool is_entry(const struct body *body, uint64_t address)
{
	return address == body->address || address == body->entry->address;
}

/* Appends the instructions of a range; returns why they are not all sound, or NULL. */
static const char *collect(struct code *code, struct image_range range, instruction_list *list)
{
	while (range.start < range.end) {
		const char *flaw = code_flaw_at(code, range.start);
		if (flaw)
			return flaw;
		struct instruction *instruction = code_instruction_at(code, range.start);
		const struct region *region = instruction->region;
		for (; range.start < range.end && range.start < region->range.end; instruction++) {
			vec_push(list, instruction);
			range.start = instruction_end(instruction);
		}
	}
	return NULL;
}

static bool is_plt_stub(struct code *code, struct instruction *first)
{
	if (first->traits & IS_ENDBR)
		first = code_next(code, first);
	return first && first->flow == FLOW_JUMP_INDIRECT && first->relative_size;
}

static bool jumps_back(const struct body *body, const struct region *region)
{
	region_for_each(jump, region) if (is_direct_jump(jump) && body_holds(body, jump->target) &&
	                                  !is_entry(body, jump->target)) return true;
	return false;
}

enum use {
	USED_BY_BODY_ALONE,
	USED_AS_POINTER,
	USED_BY_OTHERS
};

static enum use find_use(struct code *code, const struct body *body, const struct region *region)
{
	enum use use = USED_BY_BODY_ALONE;
	struct reference_walk walk = { .range = region->range };
	struct reference reference;
	while (code_next_reference(code, &walk, &reference)) {
		bool is_own = body_holds(body, reference.source) ||
		              image_range_holds(region->range, reference.source);
		bool is_at_start = reference.target == region->range.start;
		bool is_foreign_jump = reference.kind == REFERENCE_JUMP && !is_own &&
		                       region_instruction_at(region, reference.target);
		if ((is_foreign_jump || (reference.kind == REFERENCE_CALL && is_at_start)) &&
		    code_confirms(code, &reference))
			return USED_BY_OTHERS;
		if (is_at_start && reference.kind >= REFERENCE_LEA &&
		    reference.kind != REFERENCE_TABLE)
			use = USED_AS_POINTER;
	}
	return use;
}

/* Without symbols, a cold part looks much like a static function. It has an unwind entry, nothing
 * else enters it, and it runs in its parent's frame, jumps back, or is reached as gcc never makes
 * a tail call. Adds the part that holds `target` if it is one. */
static bool adopt_cold_part(struct code *code, struct body *body, uint64_t target,
                            bool is_plain_jump)
{
	const struct image_unwind_entry *entry = image_unwind_entry_at(code->image, target);
	if (!entry || image_function_at(code->image, target))
		return false;
	struct instruction *first = code_instruction_at(code, target);
	if (!first || is_plt_stub(code, first))
		return false;
	enum use use = find_use(code, body, first->region);
	bool is_like_tail_call = is_plain_jump && target == entry->range.start;
	if (use == USED_BY_OTHERS ||
	    !(image_is_in_frame(code->image, entry->range.start) ||
	      jumps_back(body, first->region) || (use == USED_BY_BODY_ALONE && !is_like_tail_call)))
		return false;
	vec_push(&body->parts, first->region->range);
	return true;
}

/* Unlike follow_table, the scan knows where the next table starts, and does not read on there. */
static bool is_in_own_table(struct code *code, const struct body *body, uint64_t target)
{
	struct reference_walk walk = { .range = { target, target + 1 } };
	struct reference reference;
	while (code_next_reference(code, &walk, &reference))
		if (reference.kind == REFERENCE_TABLE && body_holds(body, reference.source))
			return true;
	return false;
}

/* Entries of 4 bytes count from the table; those of 8 are addresses. */
static void follow_table(struct code *code, struct body *body, uint64_t table, size_t width)
{
	size_t size;
	const uint8_t *bytes = image_bytes(code->image, table, &size);
	for (struct cursor entries = cursor_over(bytes, size); entries.left >= width;) {
		uint64_t entry = cursor_uint(&entries, width);
		uint64_t target = width == 4 ? table + (int32_t)entry : entry;
		if (!body_holds(body, target) && !body_holds(body, target - 1) &&
		    !adopt_cold_part(code, body, target, false))
			return;
		if (body_holds(body, target) && !code_instruction_at(code, target))
			return;
		body->has_entry_in_table |=
			width == 4 && is_entry(body, target) && is_in_own_table(code, body, target);
	}
}

static void follow_jumps(struct code *code, struct body *body, const instruction_list *list,
                         size_t first)
{
	bool has_indirect_jump = false;
	for (size_t i = first; i < list->count; i++) {
		const struct instruction *jump = list->items[i];
		has_indirect_jump |= is_indirect_jump(jump);
		if (is_direct_jump(jump) && !is_indirect_jump(jump) &&
		    !body_holds(body, jump->target))
			adopt_cold_part(code, body, jump->target, jump->flow == FLOW_JUMP);
	}
	for (size_t i = first; has_indirect_jump && i < list->count; i++) {
		const struct instruction *user = list->items[i];
		uint64_t table = code_operand_address(code, user);
		if (!table || image_range_holds(code->text, table))
			continue;
		if (!user->relative_size)
			follow_table(code, body, table, 8);
		else if (user->traits & IS_LEA)
			follow_table(code, body, table, 4);
	}
}

static struct image_range hot_part(struct code *code, const struct image_function *function)
{
	struct image_range range = { function->address, function->address + function->size };
	if (function->size)
		return range;
	size_t count;
	const struct image_function *all = image_functions(code->image, &count);
	size_t next = count_up_to(all, count, sizeof *all, function->address);
	range.end = code_region_at(code, function->address)->range.end;
	if (next < count && all[next].address < range.end)
		range.end = all[next].address;
	return range;
}

/* LLVM gives the name of a cold part to functions that it outlines and calls. */
static bool is_called_from(const instruction_list *list, uint64_t address)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i]->flow == FLOW_CALL && list->items[i]->target == address)
			return true;
	return false;
}

static struct instruction *find_fall_through(const instruction_list *hot)
{
	size_t count = hot->count;
	while (count && (hot->items[count - 1]->traits & IS_FILLER) &&
	       falls_through(hot->items[count - 1]))
		count--;
	struct instruction *last = count ? hot->items[count - 1] : NULL;
	return last && last->flow <= FLOW_BRANCH ? last : NULL;
}

static const char *find_parts(struct code *code, struct body *body,
                              const struct image_function *function, instruction_list *list)
{
	vec_push(&body->parts, hot_part(code, function));
	const char *flaw = collect(code, body->parts.items[0], list);
	if (flaw || list->count == 0)
		return flaw ? flaw : "the function is empty";
	body->entry = list->items[list->count > 1 && (list->items[0]->traits & IS_ENDBR)];
	body->last = find_fall_through(list);
	for (size_t i = 0; i < function->cold_part_count; i++)
		if (!is_called_from(list, function->cold_parts[i].start))
			vec_push(&body->parts, function->cold_parts[i]);
	follow_jumps(code, body, list, 0);
	for (size_t i = 1; i < body->parts.count && !flaw; i++) {
		size_t first = list->count;
		flaw = collect(code, body->parts.items[i], list);
		follow_jumps(code, body, list, first);
	}
	return flaw;
}

/* A tail call needs the frame gone. Old compilers leave epilogues out of the unwind tables, so the
 * code before the jump must agree. */
static bool keeps_frame(struct code *code, const struct instruction *jump)
{
	enum {
		LONGEST_EPILOGUE = 24
	};
	if (!image_is_in_frame(code->image, jump->address))
		return false;
	size_t before = jump - jump->region->instructions;
	for (size_t back = 1; back <= before && back <= LONGEST_EPILOGUE; back++) {
		const struct instruction *step = jump - back;
		if (!falls_through(step) || is_call(step))
			break;
		if (effects_of(step).written & REG_BIT(RSP))
			return false;
	}
	return true;
}

static bool find_exit_kind(struct code *code, const struct body *body,
                           const struct instruction *instruction, enum patch_exit_kind *kind)
{
	if (is_indirect_jump(instruction) && keeps_frame(code, instruction))
		return false;
	if (instruction->flow == FLOW_RETURN)
		*kind = PATCH_EXIT_RETURN;
	else if (is_indirect_jump(instruction))
		*kind = PATCH_EXIT_INDIRECT;
	else if (instruction == body->last)
		*kind = PATCH_EXIT_FALL_THROUGH;
	else if (is_direct_jump(instruction) && !body_holds(body, instruction->target))
		*kind = instruction->flow == FLOW_JUMP ? PATCH_EXIT_TAIL_CALL
		                                       : PATCH_EXIT_CONDITIONAL;
	else
		return false;
	return true;
}

/* A call within a function, other than one that only fetches its own address, has a ret that
 * cannot be told from the function's. */
static bool calls_own_part(const struct body *body, const struct instruction *call)
{
	return call->flow == FLOW_CALL && body_holds(body, call->target) &&
	       !is_entry(body, call->target) && call->target != instruction_end(call);
}

static void analyse(struct code *code, struct body *body, const struct image_function *function)
{
	instruction_list list = { 0 };
	body->address = function->address;
	body->flaw = code_flaw_at(code, function->address);
	if (!body->flaw && function->may_be_data && !code_may_be_called(code, function->address))
		body->flaw = "its symbol has no type and nothing calls it, so it may be data";
	if (!body->flaw)
		body->flaw = find_parts(code, body, function, &list);
	for (size_t i = 0; !body->flaw && i < list.count; i++) {
		struct instruction *instruction = list.items[i];
		enum patch_exit_kind kind;
		if (find_exit_kind(code, body, instruction, &kind))
			vec_push(&body->exits,
			         { instruction->address,
			           (int64_t)(instruction->address - body->address), kind });
		if (is_direct_jump(instruction) && is_entry(body, instruction->target))
			vec_push(&body->jumps_to_entry, instruction);
		/* A retpoline thunk starts with such a call, and does leave by its ret. */
		if (instruction != body->entry && calls_own_part(body, instruction))
			body->exit_flaw =
				"the function calls into itself, so not every ret leaves it";
	}
	vec_sort(&body->exits, by_leading_address);
	vec_deinit(&list);
}

const struct body *code_body(struct code *code, const struct image_function *function)
{
	struct body *body = map_get(&code->bodies, &function->address, sizeof function->address);
	if (!body) {
		body = arena_new(&code->arena, struct body);
		analyse(code, body, function);
		map_put(&code->bodies, &function->address, sizeof function->address, body);
	}
	return body;
}

void code_free_bodies(struct code *code)
{
	map_for_each(entry, &code->bodies) {
		struct body *body = entry->value;
		vec_deinit(&body->parts);
		vec_deinit(&body->exits);
		vec_deinit(&body->jumps_to_entry);
	}
	map_deinit(&code->bodies);
}
