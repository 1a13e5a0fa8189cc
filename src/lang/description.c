/* Probe descriptions, as scripts and the flags -n, -f, -m, -P and -i write them. */
#include <string.h>

#include "lang/parser.h"

enum {
	FIELD_COUNT = 4
};

static size_t most_fields(enum source_kind kind)
{
	switch (kind) {
	case SOURCE_PROVIDER:
		return 1;
	case SOURCE_MODULE:
		return 2;
	case SOURCE_FUNCTION:
		return 3;
	default:
		return FIELD_COUNT;
	}
}

static void name_by_id(struct compiler *compiler, const char *text,
                       struct probe_description *description)
{
	const struct lang_settings *settings = compiler->settings;
	if (!*text || text[strspn(text, "0123456789")])
		fail(compiler, description->position, "D_PDESC_INVAL",
		     "-i takes a probe's id, and \"%s\" is no number", text);
	if (!settings->name_probe || !settings->name_probe(strtoul(text, NULL, 10), description))
		fail(compiler, description->position, "D_PDESC_INVAL",
		     "no probe has the fixed id %s; those of a process's modules, and ticks, are "
		     "numbered afresh in each run, so name them with -n",
		     text);
}

/* description: [ [ [ provider ':' ] module ':' ] function ':' ] name */
struct probe_description parse_description(struct parser *parser)
{
	static const char *const forms[] = { "PROVIDER", "PROVIDER:MODULE",
		                             "PROVIDER:MODULE:FUNCTION" };
	struct token token = expect(parser, TOKEN_DESCRIPTION);
	struct probe_description description = { "", "", "", "", token.text, token.position };
	const char **fields[FIELD_COUNT] = { &description.provider, &description.module,
		                             &description.function, &description.name };
	char *text = expand_macros(parser->compiler, token.text, token.position);
	if (parser->source_kind == SOURCE_ID) {
		name_by_id(parser->compiler, text, &description);
		return description;
	}
	size_t most = most_fields(parser->source_kind);
	for (size_t i = most; i-- > 0;) {
		char *colon = strrchr(text, ':');
		*fields[i] = colon ? colon + 1 : text;
		if (!colon)
			return description;
		*colon = '\0';
	}
	if (most < FIELD_COUNT)
		fail(parser->compiler, token.position, "D_PDESC_INVAL",
		     "invalid probe description \"%s\": this flag takes at most %s; -n takes all "
		     "four fields",
		     token.text, forms[most - 1]);
	fail(parser->compiler, token.position, "D_PDESC_INVAL",
	     "invalid probe description \"%s\": it has more than four fields (to match a ':' in a "
	     "name, write '?')",
	     token.text);
}
