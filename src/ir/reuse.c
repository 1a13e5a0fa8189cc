/* Copies a string in once for all that ask for it in a firing. Each of those calls is made only if
 * none before it has succeeded, so no path needs to be known, and a fault comes as often as it did.
 * The copy lies apart from the temporaries, which last for one statement. */
#include "abi/runtime.h"
#include "ir/passes.h"

/* copyinstr(argN, limit) */
struct source {
	int32_t argument; /* its offset in the context */
	int64_t limit;
	uint32_t call_count;
	struct ir_value copy; /* 0 until it is made; absent unless it is kept */
	uint32_t room;        /* which of the KEPT_STRINGS */
};

struct reuse {
	const struct ir_instruction **definitions; /* by temporary; NULL if it has several */
	VEC(struct source) sources;
};

/* These can change the program's memory, or let it change. ERROR clauses keep copies too. */
static bool rules_out_reuse(const struct ir_instruction *instruction)
{
	enum ir_routine routine = instruction->routine;
	return instruction->op == IR_CALL &&
	       (routine == IR_ROUTINE_COPYOUT || routine == IR_ROUTINE_COPYOUTSTR ||
	        routine == IR_ROUTINE_RAISE || routine == IR_ROUTINE_ON_ERROR);
}

static bool loads_argument(const struct ir_instruction *load)
{
	return load && load->op == IR_LOAD && load->size == 8 && load->place.space == IR_THREAD &&
	       !load->place.base.kind &&
	       (uint32_t)(load->place.offset - GS_CONTEXT(args)) < 8 * PROBE_ARGS_MAX;
}

static struct source *source_of(struct reuse *reuse, const struct ir_instruction *call)
{
	struct ir_value pointer = call->operands[0], limit = call->operands[1];
	if (call->op != IR_CALL || call->routine != IR_ROUTINE_COPYINSTR || !call->result.kind ||
	    pointer.kind != IR_TEMP || limit.kind != IR_CONSTANT ||
	    !loads_argument(reuse->definitions[pointer.number]))
		return NULL;
	int32_t argument = reuse->definitions[pointer.number]->place.offset;
	/* stringof() has a way of its own to say "no limit". */
	int64_t most = limit.number < 0 ? -1 : limit.number;
	vec_for_each(source, &reuse->sources)
		if (source->argument == argument && source->limit == most)
			return source;
	vec_push(&reuse->sources, { .argument = argument, .limit = most });
	return &reuse->sources.items[reuse->sources.count - 1];
}

static void find_definitions(struct reuse *reuse, const struct ir_function *function)
{
	bool *is_set = xcalloc(function->temp_count + 1, sizeof(bool));
	vec_for_each(instruction, &function->code) {
		if (!instruction->result.kind)
			continue;
		int64_t temp = instruction->result.number;
		reuse->definitions[temp] = is_set[temp] ? NULL : instruction;
		is_set[temp] = true;
	}
	free(is_set);
}

/* Says whether any copy is to be kept. */
static bool choose_sources(struct reuse *reuse, struct ir_function *function)
{
	uint32_t rooms = 0;
	vec_for_each(instruction, &function->code)
		if (rules_out_reuse(instruction))
			return false;
	find_definitions(reuse, function);
	vec_for_each(instruction, &function->code) {
		struct source *source = source_of(reuse, instruction);
		if (source && ++source->call_count == 2 && rooms < KEPT_STRINGS) {
			source->copy = ir_new_temp(function);
			source->room = rooms++;
		}
	}
	return rooms;
}

/* The value of context.strings_used that puts the next string into that room. */
static struct ir_value room_offset(struct ir_function *function, uint32_t room)
{
	struct ir_value size =
		ir_load(function, ir_thread(GS_CONTEXT(runtime.layout.strsize)), 4, false);
	size = ir_binary(function, IR_AND, size, ir_constant(-8));
	size = ir_binary(function, IR_ADD, size, ir_constant(STRING_SIZE(0)));
	return ir_binary(function, IR_MUL, size, ir_constant(-1 - (int64_t)room));
}

static void add_call_once(struct ir_function *function, struct ir_instruction call,
                          const struct source *source, bool rare)
{
	struct ir_place used = ir_thread(GS_CONTEXT(strings_used));
	struct ir_value result = call.result;
	uint32_t made = ir_new_label(function);
	ir_branch(function, IR_UNEQUAL, source->copy, ir_constant(0), made);
	struct ir_value was_used = ir_load(function, used, 8, false);
	ir_store(function, used, 8, room_offset(function, source->room));
	call.result = source->copy;
	ir_add(function, call);
	ir_store(function, used, 8, was_used);
	(rare ? ir_rare_label : ir_label)(function, made);
	ir_move(function, result, source->copy);
}

static void rewrite(struct reuse *reuse, struct ir_function *function)
{
	struct ir_function old = { .code = function->code };
	function->code = (__typeof__(function->code)){ 0 };
	const struct ir_instruction *at = old.code.items, *end = at + old.code.count;
	if (at->op == IR_PARAMETER)
		ir_add(function, *at++);
	vec_for_each(source, &reuse->sources)
		if (source->copy.kind)
			ir_move(function, source->copy, ir_constant(0));
	for (bool rare = false; at < end; at++) {
		const struct source *source = source_of(reuse, at);
		rare = at->op == IR_LABEL ? at->is_rare : rare;
		if (source && source->copy.kind)
			add_call_once(function, *at, source, rare);
		else
			vec_push(&function->code, *at);
	}
	ir_function_deinit(&old);
}

bool ir_reuse_strings(struct ir_function *function)
{
	struct reuse reuse = {
		.definitions = xcalloc(function->temp_count + 1, sizeof(struct ir_instruction *)),
	};
	bool changes = choose_sources(&reuse, function);
	if (changes)
		rewrite(&reuse, function);
	vec_deinit(&reuse.sources);
	free(reuse.definitions);
	return changes;
}
