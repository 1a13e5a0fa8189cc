#include "lang/lang.h"

#include <string.h>

#include "lang/check.h"
#include "lang/parser.h"
#include "lang/symbol.h"

static struct compiler *compiler_of(const struct program *program)
{
	return (struct compiler *)program;
}

struct program *program_create(const struct lang_settings *settings)
{
	struct compiler *compiler = xcalloc(1, sizeof *compiler);
	compiler->settings = settings;
	compiler->arguments_used = arena_alloc(&compiler->arena, settings->argument_count + 1);
	return &compiler->program;
}

/* The copy ends in a NUL, which lets the lexer look ahead without counting. */
static const char *clean_copy(struct compiler *compiler, const char *text, size_t *size)
{
	/* One byte past the limit is enough for the lexer to refuse it. */
	size_t kept = *size > SOURCE_SIZE_MAX ? SOURCE_SIZE_MAX + 1 : *size;
	char *copy = arena_alloc(&compiler->arena, kept + 1);
	if (kept)
		memcpy(copy, text, kept);
	*size = source_clean(copy, kept);
	return copy;
}

static void parse_step(struct compiler *compiler, void *parser)
{
	(void)compiler;
	parse_source(parser);
}

int program_parse_preprocessed(struct program *program, enum source_kind kind, const char *name,
                               const char *text, size_t size, const char *written,
                               struct error *err)
{
	struct compiler *compiler = compiler_of(program);
	struct source *source = arena_new(&compiler->arena, struct source);
	size_t written_size = written ? strlen(written) : 0, clause_count = compiler->clauses.count;
	source->is_library = kind == SOURCE_LIBRARY;
	source->index = source->is_library ? UINT32_MAX : compiler->source_count++;
	source->name = arena_strdup(&compiler->arena, name);
	source->size = size;
	source->text = clean_copy(compiler, text, &source->size);
	source->written = written ? clean_copy(compiler, written, &written_size) : NULL;

	struct parser parser = { .compiler = compiler, .source = source, .source_kind = kind };
	compiler->err = err;
	if (attempt(compiler, parse_step, &parser) < 0)
		return -1;
	if (source->is_library)
		compiler->clauses.count = clause_count;
	return parser.is_abandoned;
}

int program_parse(struct program *program, enum source_kind kind, const char *name,
                  const char *text, size_t size, struct error *err)
{
	return program_parse_preprocessed(program, kind, name, text, size, NULL, err);
}

static void check_step(struct compiler *compiler, void *unused)
{
	(void)unused;
	check_program(compiler);
	check_unused_templates(compiler);
	compiler->program.providers = compiler->providers.items;
	compiler->program.provider_count = compiler->providers.count;
	check_stability(compiler);
}

int program_check(struct program *program, struct error *err)
{
	struct compiler *compiler = compiler_of(program);
	program->string_size = string_size_now(compiler);
	compiler->err = err;
	return attempt(compiler, check_step, NULL);
}

const struct source *program_failed_source(const struct program *program)
{
	return compiler_of(program)->failed_source;
}

size_t program_unused_argument(const struct program *program)
{
	const struct compiler *compiler = compiler_of(program);
	for (size_t i = 1; i < compiler->settings->argument_count; i++)
		if (!compiler->arguments_used[i])
			return i;
	return 0;
}

void program_destroy(struct program *program)
{
	if (!program)
		return;
	struct compiler *compiler = compiler_of(program);
	for (size_t i = 0; i < ARRAY_LENGTH(compiler->variables_by_name); i++)
		map_deinit(&compiler->variables_by_name[i]);
	map_deinit(&compiler->aggregations_by_name);
	map_deinit(&compiler->shown_types);
	map_deinit(&compiler->argument_uses);
	symbols_deinit(compiler);
	map_deinit(&compiler->attributes_by_name);
	arena_deinit(&compiler->arena);
	free(compiler);
}
