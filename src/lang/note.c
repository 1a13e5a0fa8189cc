#include "lang/note.h"

#include <string.h>

#include "lang/declaration.h"

enum {
	WORD_MAX = 255,
	/* A type's name holds the names of its parts, so a short text can ask for much memory. */
	MEMORY_PER_BYTE = 128,
	MEMORY_SLACK = 64 << 10
};

struct note {
	struct compiler compiler;
};

static bool has_long_word(const char *text, size_t size)
{
	size_t length = 0;
	for (size_t i = 0; i < size && length <= WORD_MAX; i++)
		length = is_name_character(text[i]) ? length + 1 : 0;
	return length > WORD_MAX;
}

void refuse_in_note(struct compiler *compiler, struct position position)
{
	if (compiler->is_note)
		fail(compiler, position, "D_SYNTAX",
		     "a note may hold only declarations of types and providers");
}

void check_note_memory(struct compiler *compiler, struct position position)
{
	if (compiler->is_note && compiler->arena.size > compiler->memory_limit)
		fail(compiler, position, "D_SYNTAX", "its types are too complex");
}

int note_create(const char *text, size_t size, struct note **out, struct error *err)
{
	static const struct lang_settings settings = { .allows_empty = true };
	if (has_long_word(text, size))
		return error_set(err, "a name has more than %d characters", WORD_MAX);
	struct note *note = (struct note *)program_create(&settings);
	note->compiler.is_note = true;
	note->compiler.memory_limit = MEMORY_SLACK + MEMORY_PER_BYTE * size;
	if (program_parse(&note->compiler.program, SOURCE_SCRIPT, "", text, size, err) < 0) {
		note_destroy(note);
		return -1;
	}
	*out = note;
	return 0;
}

void note_destroy(struct note *note)
{
	program_destroy(&note->compiler.program);
}

const struct declared_provider *note_providers(const struct note *note, size_t *count)
{
	*count = note->compiler.providers.count;
	return note->compiler.providers.items;
}

static bool starts_definition(const char *after_name, bool is_tag)
{
	const char *next = after_name + strspn(after_name, " \t\n");
	if (is_tag)
		return *next == '{';
	size_t length = strspn(next, "+-*/%&|^");
	return *next == '[' || (next[length] == '=' && next[length + 1] != '=') ||
	       strncmp(next, "++", 2) == 0 || strncmp(next, "--", 2) == 0;
}

/* A variable needs no declaration, and a tag may be used before its own, so the symbols so far do
 * not tell. */
static bool is_defined_in(const char *text, const char *name)
{
	const char *tag = strchr(name, ' '), *word = tag ? tag + 1 : name;
	for (const char *at = text; (at = strstr(at, word)); at++) {
		bool is_own_word =
			at == text || (!is_name_character(at[-1]) && !strchr("@.>", at[-1]));
		if (is_own_word && starts_definition(at + strlen(word), tag))
			return true;
	}
	return false;
}

static bool symbols_agree(const struct symbol *a, const struct symbol *b)
{
	return a->kind == b->kind && a->value == b->value && types_agree(a->type, b->type);
}

const struct symbol *symbol_find_in_notes(struct compiler *compiler, const char *name,
                                          struct position position)
{
	const struct symbol *found = NULL;
	for (size_t i = 0; i < compiler->settings->note_count; i++) {
		const struct symbol *symbol = map_get(
			&compiler->settings->notes[i]->compiler.symbols, name, strlen(name));
		if (!symbol)
			continue;
		if (!found && is_defined_in(position.source->text, name))
			return NULL;
		if (found && !symbols_agree(found, symbol))
			fail(compiler, position, "D_DECL_IDRED",
			     "the traced programs declare %s in more than one way; declare it in "
			     "the "
			     "script",
			     name);
		if (!found || type_is_incomplete(found->type))
			found = symbol;
	}
	return found;
}
