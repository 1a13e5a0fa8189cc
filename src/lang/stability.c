/* #pragma D attributes and binding, and the least attributes of a clause. */
#include "lang/stability.h"

#include <string.h>
#include <strings.h>

#include "lang/parser.h"
#include "lang/symbol.h"
#include "lang/version.h"

#define LEVELS_MAX 8
#define STABILITIES                                                                                \
	{                                                                                          \
		"Internal", "Private", "Obsolete", "External", "Unstable", "Evolving", "Stable",   \
			"Standard"                                                                 \
	}

static const char *const level_names[STABILITY_PARTS][LEVELS_MAX + 1] = {
	STABILITIES,
	STABILITIES,
	{ "Unknown", "CPU", "Platform", "Group", "ISA", "Common" },
};

bool stability_parse(const char *text, struct stability *attributes)
{
	for (unsigned part = 0; part < STABILITY_PARTS; part++) {
		const char *const *names = level_names[part];
		size_t length = strcspn(text, "/");
		uint8_t level = 0;
		while (names[level] &&
		       (strlen(names[level]) != length || strncasecmp(names[level], text, length)))
			level++;
		if (!names[level] && (*text || !part))
			return false;
		attributes->levels[part] = names[level] ? level : level - 1;
		text += length + (text[length] == '/');
	}
	return !*text;
}

const char *stability_name(struct stability attributes, enum stability_part part)
{
	return level_names[part][attributes.levels[part]];
}

struct stability stability_stable(void)
{
	struct stability stable;
	stability_parse("Stable/Stable/Common", &stable);
	return stable;
}

struct stability stability_least(struct stability a, struct stability b)
{
	for (unsigned part = 0; part < STABILITY_PARTS; part++)
		if (b.levels[part] < a.levels[part])
			a.levels[part] = b.levels[part];
	return a;
}

static bool is_provider_part(const char *word)
{
	static const char *const parts[] = { "provider", "module", "function", "name", "args" };
	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
		if (strcmp(word, parts[i]) == 0)
			return true;
	return false;
}

/* attributes: names '/' data '/' class ( name | "provider" name part ) */
void pragma_attributes(struct parser *parser, struct position position)
{
	struct compiler *compiler = parser->compiler;
	const char *text = directive_word(parser), *name = directive_word(parser);
	struct stability attributes;
	if (!*name)
		fail(compiler, position, "D_PRAGMA_MALFORM",
		     "malformed #pragma: write #pragma D attributes ATTRIBUTES NAME");
	if (!stability_parse(text, &attributes))
		fail(compiler, position, "D_PRAGMA_INVAL",
		     "invalid attributes '%s': write them like Evolving/Evolving/Common", text);
	if (strcmp(name, "provider") != 0) {
		list_push(compiler, &compiler->annotations,
		          (struct annotation){ "attributes", name, position });
		map_put(&compiler->attributes_by_name, name, strlen(name),
		        arena_memdup(&compiler->arena, &attributes, sizeof attributes));
	} else if (!*directive_word(parser) || !is_provider_part(directive_word(parser))) {
		fail(compiler, position, "D_PRAGMA_INVAL",
		     "a provider's name must be followed by provider, module, function, name or "
		     "args");
	}
}

/* binding: '"' version '"' name */
void pragma_binding(struct parser *parser, struct position position)
{
	char *text = directive_word(parser), *name = directive_word(parser);
	size_t length = strlen(text);
	if (!*name || length < 2 || text[0] != '"' || text[length - 1] != '"')
		fail(parser->compiler, position, "D_PRAGMA_MALFORM",
		     "malformed #pragma: write #pragma D binding \"VERSION\" NAME");
	text[length - 1] = '\0';
	uint32_t version;
	struct error refusal;
	if (version_parse(text + 1, &version, &refusal) < 0)
		fail(parser->compiler, position, "D_PRAGMA_INVAL", "%s", refusal.message);
	list_push(parser->compiler, &parser->compiler->annotations,
	          (struct annotation){ "binding", name, position });
}

static void lower_to_names(const struct compiler *compiler, const struct syntax *syntax,
                           struct stability *least)
{
	if (!syntax)
		return;
	if (syntax->kind == SYNTAX_NAME && syntax->scope == SCOPE_GLOBAL) {
		const struct stability *given =
			map_get(&compiler->attributes_by_name, syntax->text, strlen(syntax->text));
		if (given)
			*least = stability_least(*least, *given);
	}
	vec_for_each(operand, &syntax->operands)
		lower_to_names(compiler, *operand, least);
}

static void check_minimum(struct compiler *compiler, const struct syntax_clause *clause,
                          struct stability found)
{
	struct stability minimum = compiler->settings->least_attributes;
	for (unsigned part = 0; part < STABILITY_PARTS; part++)
		if (found.levels[part] < minimum.levels[part])
			fail(compiler, clause->descriptions.items[0].position, "D_ATTR_MIN",
			     "attributes for clause (%s/%s/%s) are less than the amin option "
			     "allows",
			     stability_name(found, STABILITY_NAMES),
			     stability_name(found, STABILITY_DATA),
			     stability_name(found, STABILITY_CLASS));
}

/* All that is built in is stable, so only names that a pragma describes can make it less. */
static struct stability clause_attributes(const struct compiler *compiler,
                                          const struct syntax_clause *clause)
{
	struct stability least = stability_stable();
	lower_to_names(compiler, clause->predicate, &least);
	vec_for_each(statement, &clause->statements)
		lower_to_names(compiler, *statement, &least);
	return least;
}

struct stability program_clause_attributes(const struct program *program, size_t clause)
{
	const struct compiler *compiler = (const struct compiler *)program;
	return clause_attributes(compiler, compiler->clauses.items[clause]);
}

void check_stability(struct compiler *compiler)
{
	vec_for_each(each, &compiler->annotations)
		if (!variable_find(compiler, SCOPE_GLOBAL, each->name) &&
		    !symbol_find_declared(compiler, each->name, each->position))
			fail(compiler, each->position, "D_PRAGMA_UNUSED",
			     "unused #pragma %s: no variable or inline is called %s", each->pragma,
			     each->name);
	vec_for_each(clause, &compiler->clauses)
		check_minimum(compiler, *clause, clause_attributes(compiler, *clause));
}
