/* Any text is refused as a note, with a reason, or gives types that a script can be compiled with
 * and checked against. */
#include "fuzz.h"

#include <string.h>

#include "base/alloc.h"
#include "ir/program.h"
#include "lang/lang.h"

static enum argument_type ask_modules(const struct probe_description *description, unsigned index)
{
	(void)description;
	(void)index;
	return ARGUMENT_OF_MODULE;
}

static const struct static_probe *
find_probes(void *probe, const struct probe_description *description, size_t *count)
{
	(void)description;
	*count = 1;
	return probe;
}

static void compile(struct note *note, struct static_probe *probe, const struct static_probe *later,
                    const char *text)
{
	const struct lang_settings settings = { .argument_type = ask_modules,
		                                .find_probes = find_probes,
		                                .context = probe,
		                                .notes = &note,
		                                .note_count = 1 };
	struct program *program = program_create(&settings);
	struct ir_program *ir;
	struct error err = { 0 };
	if (program_parse(program, SOURCE_SCRIPT, "script.d", text, strlen(text), &err) < 0 ||
	    program_check(program, &err) < 0 || ir_program_create(program, &ir, &err) < 0) {
		EXPECT(err.tag && err.message[0]);
	} else {
		const struct probe_description *description = program->clauses[0].descriptions;
		EXPECT(program->clause_count == 1);
		EXPECT(program_check_probe(program, description, later, &err) == 0 ||
		       err.message[0]);
		ir_program_destroy(ir);
	}
	program_destroy(program);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const scripts[] = {
		"p*::: { this->a = args[0]; }",
		"p*::: { print(*args[0]); trace(args[1]); }",
		"p*::: { this->a = args[0]->next; this->b = (t *)args[2]; trace(A); }",
	};
	struct note *note;
	struct error err = { 0 };
	size_t count;
	if (note_create((const char *)data, size, &note, &err) < 0) {
		EXPECT(err.message[0]);
		return 0;
	}
	const struct declared_provider *providers = note_providers(note, &count);
	for (size_t i = 0; count && providers->probe_count && i < ARRAY_LENGTH(scripts); i++)
		compile(note, &(struct static_probe){ .declaration = providers->probes },
		        &(struct static_probe){
				.declaration = &providers->probes[providers->probe_count - 1] },
		        scripts[i]);
	note_destroy(note);
	return 0;
}
