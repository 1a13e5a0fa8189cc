/* Any text is refused with a reason, or becomes sound IR and then native code. */
#include "fuzz.h"

#include "base/alloc.h"
#include "lang/lang.h"
#include "x86_64/codegen/code.h"

static void check_function(void *argument, const char *step, const struct ir_function *function)
{
	struct error err;
	(void)argument;
	if (ir_check(function, &err) == 0)
		return;
	fprintf(stderr, "bad IR after %s: %s\n", step, err.message);
	abort();
}

static void generate(const struct ir_program *ir, size_t clause_count)
{
	static const struct argument_form in_memory[PROBE_ARGS_MAX] = { { 4, true }, { 1, false } };
	struct code *code = code_create(ir);
	uint32_t *clauses = xcalloc(clause_count, sizeof *clauses);
	for (uint32_t i = 0; i < clause_count; i++)
		clauses[i] = i;
	code_set_options(code, (struct code_options){ .observer = { check_function, NULL } });
	code_set_error_clauses(code, clauses, clause_count % 2);
	code_firing(code, clauses, clause_count, NULL);
	code_firing(code, clauses, 1, in_memory);
	free(clauses);
	code_destroy(code);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const arguments[] = { "script.d", "42", "some text", "name" };
	const struct lang_settings settings = { .target = 1234,
		                                .arguments = arguments,
		                                .argument_count = ARRAY_LENGTH(arguments) };
	enum source_kind kind = size % 2 ? SOURCE_SCRIPT : SOURCE_ARGUMENT;
	struct program *program = program_create(&settings);
	struct ir_program *ir;
	struct error err = { 0 };
	if (program_parse(program, kind, "script.d", (const char *)data, size, &err) < 0 ||
	    program_check(program, &err) < 0 || ir_program_create(program, &ir, &err) < 0) {
		EXPECT(err.tag && err.message[0]);
	} else {
		if (program->clause_count)
			generate(ir, program->clause_count);
		ir_program_destroy(ir);
	}
	program_destroy(program);
	return 0;
}
