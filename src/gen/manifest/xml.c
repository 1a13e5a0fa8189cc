#include "gen/manifest/xml.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/suggest.h"

/* expat declares its limits on entity expansion only under this. */
#define XML_DTD
#include <expat.h>

enum {
	DEPTH_MAX = 64,
	/* expat recurses through entities that name each other, so this bounds its stack. */
	ENTITIES_MAX = 256,
	/* Beyond this size, entities may make a document only so many times larger. */
	FREE_EXPANSION = 1 << 20,
	EXPANSION_FACTOR_MAX = 4,
	/* A DTD's default attributes enlarge the tree without counting as expansion. */
	TREE_SIZE_MAX = 4 * XML_DOCUMENT_MAX,
};

struct builder {
	XML_Parser parser;
	struct arena *arena;
	struct element *open;
	unsigned depth, entities;
	size_t tree_size;
	const char *refusal;
};

const char *xml_local_name(const char *qualified)
{
	const char *colon = strrchr(qualified, ':');
	return colon ? colon + 1 : qualified;
}

static void refuse(struct builder *builder, const char *why)
{
	if (!builder->refusal)
		builder->refusal = arena_strdup(builder->arena, why);
	XML_StopParser(builder->parser, XML_FALSE);
}

static const char *keep(struct builder *builder, const char *text)
{
	builder->tree_size += strlen(text) + sizeof text;
	return arena_strdup(builder->arena, text);
}

static void open_element(void *context, const char *name, const char **attributes)
{
	struct builder *builder = context;
	struct element *parent = builder->open;
	struct element *element = arena_new(builder->arena, struct element);
	element->name = keep(builder, xml_local_name(name));
	element->line = (unsigned)XML_GetCurrentLineNumber(builder->parser);
	element->parent = parent;
	size_t count = 0;
	while (attributes[count])
		count++;
	element->attributes = arena_alloc(builder->arena, (count + 1) * sizeof *attributes);
	for (size_t i = 0; i < count; i++)
		element->attributes[i] = keep(builder, attributes[i]);

	*(parent->last_child ? &parent->last_child->next : &parent->first_child) = element;
	parent->last_child = builder->open = element;
	builder->tree_size += sizeof *element;
	if (++builder->depth > DEPTH_MAX)
		refuse(builder,
		       arena_printf(builder->arena, "elements nest more than %d deep", DEPTH_MAX));
	if (builder->tree_size > TREE_SIZE_MAX)
		refuse(builder, "the document expands to too many elements and attributes");
}

static void close_element(void *context, const char *name)
{
	(void)name;
	struct builder *builder = context;
	builder->open = builder->open->parent;
	builder->depth--;
}

static void declare_entity(void *context, const char *name, int is_parameter, const char *value,
                           int length, const char *base, const char *system_id,
                           const char *public_id, const char *notation)
{
	(void)is_parameter, (void)length, (void)base, (void)system_id, (void)public_id,
		(void)notation;
	struct builder *builder = context;
	if (!value)
		refuse(builder,
		       arena_printf(builder->arena,
		                    "entity '%s' is external, and those are not read", name));
	if (++builder->entities > ENTITIES_MAX)
		refuse(builder, arena_printf(builder->arena, "there are more than %d entities",
		                             ENTITIES_MAX));
}

/* Otherwise, expat would silently drop references to what those might have declared. */
static int refuse_unread_declarations(void *context)
{
	refuse(context, "external DTDs and parameter entities are not read");
	return XML_STATUS_ERROR;
}

static const char *describe(const struct builder *builder, enum XML_Error code)
{
	const struct element *open = builder->open;
	if (builder->refusal)
		return builder->refusal;
	if (code == XML_ERROR_AMPLIFICATION_LIMIT_BREACH)
		return "entities expand to too much text";
	if (open->parent && (code == XML_ERROR_TAG_MISMATCH || code == XML_ERROR_NO_ELEMENTS))
		return arena_printf(builder->arena, "bad XML: <%s> of line %u is not closed",
		                    open->name, open->line);
	return arena_printf(builder->arena, "bad XML: %s", XML_ErrorString(code));
}

static enum XML_Error parse_as(const char *encoding, const struct buffer *document,
                               struct arena *arena, struct element *top, struct error *err)
{
	XML_Parser parser = XML_ParserCreate(encoding);
	if (!parser) {
		error_format(err, NULL, 0, "1: out of memory");
		return XML_ERROR_NO_MEMORY;
	}
	struct builder builder = { .parser = parser, .arena = arena, .open = top };
	XML_SetUserData(parser, &builder);
	XML_SetElementHandler(parser, open_element, close_element);
	XML_SetEntityDeclHandler(parser, declare_entity);
	XML_SetNotStandaloneHandler(parser, refuse_unread_declarations);
	XML_SetBillionLaughsAttackProtectionActivationThreshold(parser, FREE_EXPANSION);
	XML_SetBillionLaughsAttackProtectionMaximumAmplification(parser, EXPANSION_FACTOR_MAX);
	XML_Parse(parser, (const char *)document->bytes, (int)document->size, XML_TRUE);
	enum XML_Error code = XML_GetErrorCode(parser);
	if (code)
		error_format(err, NULL, 0, "%lu: %s", XML_GetCurrentLineNumber(parser),
		             describe(&builder, code));
	XML_ParserFree(parser);
	return code;
}

int xml_parse(const struct buffer *document, struct arena *arena, const struct element **root,
              struct error *err)
{
	if (document->size > XML_DOCUMENT_MAX)
		return error_at_line(err, 1, "the file is larger than %d MiB",
		                     XML_DOCUMENT_MAX >> 20);
	struct element *top = arena_new(arena, struct element);
	top->name = "";
	enum XML_Error code = parse_as(NULL, document, arena, top, err);
	/* An editor that saves in another encoding leaves the declaration as it was. Given this
	 * encoding, expat ignores the declaration, and still knows UTF-16 when it sees it. */
	if (code == XML_ERROR_INCORRECT_ENCODING || code == XML_ERROR_UNKNOWN_ENCODING)
		code = parse_as("UTF-8", document, arena, top, err);
	*root = top->first_child;
	return code ? -1 : 0;
}

bool element_is(const struct element *element, const char *name)
{
	return strcmp(element->name, name) == 0;
}

const char *element_attribute(const struct element *element, const char *name)
{
	for (const char **pair = element->attributes; *pair; pair += 2)
		if (strcmp(pair[0], name) == 0)
			return pair[1];
	return NULL;
}

int element_require(const struct element *element, const char *name, const char **value,
                    struct error *err)
{
	*value = element_attribute(element, name);
	if (!*value || !**value)
		return error_at_line(err, element->line, "<%s> has no %s", element->name, name);
	return 0;
}

int element_check_attributes(const struct element *element, const char *const *known,
                             struct error *err)
{
	for (const char **pair = element->attributes; *pair; pair += 2) {
		struct suggestion suggestion = { .typed = pair[0] };
		const char *const *name = known;
		for (; *name && strcmp(*name, pair[0]) != 0; name++)
			suggestion_offer(&suggestion, *name);
		if (!*name && !strchr(pair[0], ':') && *suggestion.best)
			return error_at_line(err, element->line, "<%s> has no attribute '%s'%s",
			                     element->name, pair[0], suggestion_hint(&suggestion));
	}
	return 0;
}

int element_number(const struct element *element, const char *name, unsigned least, unsigned most,
                   unsigned *number, struct error *err)
{
	const char *text;
	if (element_require(element, name, &text, err) < 0)
		return -1;
	char *end;
	unsigned long value = strtoul(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	if (!isdigit((unsigned char)*text) || *end || value < least || value > most)
		return error_at_line(err, element->line, "%s '%s' is not a number from %u to %u",
		                     name, text, least, most);
	*number = (unsigned)value;
	return 0;
}
