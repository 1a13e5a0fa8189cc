#include "x86_64/codegen/code.h"

#include <string.h>

#include "base/arena.h"
#include "base/map.h"
#include "runtime/blob.h"
#include "x86_64/codegen/emit.h"

struct code {
	const struct ir_program *program;
	struct code_options options;
	struct buffer region;
	struct linkage linkage;
	struct clause_list on_error;
	struct map firings; /* from forms and clauses to a struct firing_code */
	struct arena arena;
};

struct code *code_create(const struct ir_program *program)
{
	struct code *code = xcalloc(1, sizeof *code);
	code->program = program;
	code->linkage.parking = ir_spare_slot(program);
#define X(id, name, ...) code->linkage.routines[IR_ROUTINE_##id] = RUNTIME_OFFSET(rt_##name);
	IR_RUNTIME_ROUTINES(X)
#undef X
	buffer_fill(&code->region, 0, RUNTIME_OFFSET(rt_text_start));
	buffer_append(&code->region, runtime_text,
	              (uintptr_t)runtime_text_end - (uintptr_t)runtime_text);
	return code;
}

void code_destroy(struct code *code)
{
	if (!code)
		return;
	buffer_deinit(&code->region);
	map_deinit(&code->firings);
	arena_deinit(&code->arena);
	free(code);
}

struct buffer *code_region(struct code *code)
{
	return &code->region;
}

void code_set_options(struct code *code, struct code_options options)
{
	code->options = options;
}

static void show(const struct code *code, const char *step, const struct ir_function *function)
{
	struct ir_observer observer = code->options.observer;
	if (observer.observe)
		observer.observe(observer.argument, step, function);
}

static struct firing_code compile(struct code *code, struct ir_function *function)
{
	show(code, "lower", function);
	if (!code->options.unoptimized)
		ir_optimize(function, code->options.observer);
	return emit_function(&code->region, function, &code->linkage);
}

void code_set_error_clauses(struct code *code, const uint32_t *clauses, size_t count)
{
	if (!count)
		return;
	code->on_error.clauses = arena_memdup(&code->arena, clauses, count * sizeof *clauses);
	code->on_error.count = count;
	struct ir_function function = { 0 };
	ir_lower_on_error(code->program, code->on_error, &function);
	code->linkage.routines[IR_ROUTINE_ON_ERROR] = compile(code, &function).offset;
	ir_function_deinit(&function);
}

static const struct snippet *make_snippet(struct code *code, struct ir_function *function)
{
	if (ir_inline_clock(function)) {
		show(code, "inline clock", function);
		ir_optimize(function, code->options.observer);
	} else if (ir_exit_at_rare_calls(function)) {
		show(code, "exit at rare calls", function);
	}
	return emit_snippet(function, &code->arena);
}

/* A function that needs the stack has its caller save many registers. If its predicates can be
 * tested without, a guard does that first, and saves them only when there is work to do. The
 * snippet is the whole firing if it can be, and else the guard's tests. */
static struct firing_code generate(struct code *code, const struct ir_firing *firing, uint32_t used)
{
	struct ir_function function = { 0 }, guard = { 0 };
	ir_lower_firing(code->program, firing, &function);
	struct firing_code *whole = arena_new(&code->arena, struct firing_code);
	*whole = compile(code, &function);
	whole->used_arguments = used;
	struct firing_code entry = *whole;
	if (!code->options.unoptimized) {
		const struct snippet *snippet = make_snippet(code, &function);
		bool wants_guard = whole->needs_stack || !snippet;
		if (wants_guard && ir_lower_guard(code->program, firing, &guard)) {
			code->linkage.routines[IR_ROUTINE_GUARDED] = whole->offset;
			struct firing_code guarded = compile(code, &guard);
			entry = whole->needs_stack ? guarded : entry;
			snippet = snippet ? snippet : emit_snippet(&guard, &code->arena);
		}
		entry.used_arguments = used;
		entry.snippet = snippet;
		entry.after_exit = whole;
	}
	ir_function_deinit(&function);
	ir_function_deinit(&guard);
	return entry;
}

struct firing_code code_firing(struct code *code, const uint32_t *clauses, size_t count,
                               const struct argument_form *forms)
{
	struct ir_firing firing = { .list = { clauses, count }, .on_error = code->on_error };
	uint32_t used = 0;
	for (size_t i = 0; i < count; i++)
		used |= ir_clause_arguments(code->program, clauses[i]);
	for (unsigned n = 0; forms && n < PROBE_ARGS_MAX; n++)
		if (used >> n & 1 && forms[n].size)
			firing.forms[n] = forms[n];

	struct buffer key = { 0 };
	buffer_append(&key, firing.forms, sizeof firing.forms);
	buffer_append(&key, clauses, count * sizeof *clauses);
	struct firing_code *found = map_get(&code->firings, key.bytes, key.size);
	if (!found) {
		found = arena_new(&code->arena, struct firing_code);
		*found = generate(code, &firing, used);
		map_put(&code->firings, key.bytes, key.size, found);
	}
	buffer_deinit(&key);
	return *found;
}
