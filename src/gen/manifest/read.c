#include "gen/manifest/read.h"

#include <ctype.h>
#include <string.h>

#include "base/suggest.h"
#include "base/vec.h"
#include "gen/manifest/names.h"
#include "gen/manifest/read_fields.h"
#include "lang/lang.h"

/* Each event repeats its template's fields, so a small manifest could make huge files. */
#define EVENT_FIELDS_MAX 100000

typedef VEC(const struct element *) element_list;

struct reader {
	struct arena *arena;
	struct error *err;
	VEC(struct manifest_provider) providers;
	struct map
		provider_names; /* in upper case: they name files, which may not tell case apart */
	struct map c_names;
	size_t event_fields;
};

struct provider_reader {
	struct reader *reader;
	struct manifest_provider provider;
	element_list template_elements, event_elements, level_elements;
	struct map templates_by_id, events_by_number, own_levels;
};

static const char *upper_case(char *text)
{
	for (char *at = text; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	return text;
}

/* The <NAME>s in a provider's <NAMEs>. Anything else there is a slip that would lose one. */
static int collect(const struct element *provider, const char *group_name, const char *name,
                   element_list *list, struct error *err)
{
	element_for_each(group, provider) {
		if (element_is(group, name))
			return error_at_line(err, group->line, "<%s> belongs inside <%s>", name,
			                     group_name);
		if (!element_is(group, group_name))
			continue;
		element_for_each(element, group) {
			if (!element_is(element, name))
				return error_at_line(err, element->line, "expected <%s>, not <%s>",
				                     name, element->name);
			vec_push(list, element);
		}
	}
	return 0;
}

/* Generated C joins the provider's name, `name` and a word such as `kind`. */
static int claim_c_name(struct provider_reader *p, const char *name, const char *kind,
                        const struct element *element, const char *text)
{
	struct reader *reader = p->reader;
	const char *whole = arena_printf(reader->arena, "%s_%s_%s", p->provider.name, name, kind);
	return name_claim(&reader->c_names, whole, element, text, reader->arena, reader->err);
}

static int read_template(struct provider_reader *p, const struct element *element,
                         struct template *template)
{
	struct arena *arena = p->reader->arena;
	struct error *err = p->reader->err;
	const char *id;
	template->line = element->line;
	if (element_require(element, "tid", &id, err) < 0 ||
	    name_from_text(element, id, arena, &template->name, err) < 0 ||
	    claim_c_name(p, template->name, "record", element, id) < 0 ||
	    read_template_fields(element, arena, &template->fields, err) < 0)
		return -1;
	map_put(&p->templates_by_id, id, strlen(id), template);
	for (size_t i = 0; i < template->fields.count; i++) {
		const struct field *field = &template->fields.items[i];
		if (field->type == FIELD_STRUCT &&
		    claim_c_name(p, arena_printf(arena, "%s_%s", template->name, field->name),
		                 "item", element, id) < 0)
			return -1;
	}
	return 0;
}

static int read_event_number(struct provider_reader *p, const struct element *element,
                             struct event *event)
{
	struct error *err = p->reader->err;
	if (element_number(element, "value", 0, UINT16_MAX, &event->id, err) < 0 ||
	    (element_attribute(element, "version") &&
	     element_number(element, "version", 0, UINT8_MAX, &event->version, err) < 0))
		return -1;
	const unsigned key[] = { event->id, event->version };
	const struct event *first = map_get(&p->events_by_number, key, sizeof key);
	if (first)
		return error_at_line(err, element->line,
		                     "the event of line %u already has value %u and version %u",
		                     first->line, event->id, event->version);
	map_put(&p->events_by_number, key, sizeof key, event);
	return 0;
}

static int read_event_name(struct provider_reader *p, const struct element *element,
                           struct event *event)
{
	struct reader *reader = p->reader;
	const char *text = element_attribute(element, "symbol");
	if (!text && event->version)
		text = arena_printf(reader->arena, "Event%u_V%u", event->id, event->version);
	else if (!text)
		text = arena_printf(reader->arena, "Event%u", event->id);
	if (name_from_text(element, text, reader->arena, &event->name, reader->err) < 0)
		return -1;
	return claim_c_name(p, event->name, "fire", element, text);
}

static int read_event_level(struct provider_reader *p, const struct element *element,
                            struct event *event)
{
	static const char *const standard[] = {
		[LEVEL_ALWAYS] = "LogAlways",
		[LEVEL_CRITICAL] = "Critical",
		[LEVEL_ERROR] = "Error",
		[LEVEL_WARNING] = "Warning",
		[LEVEL_INFORMATIONAL] = "Informational",
		[LEVEL_VERBOSE] = "Verbose",
	};
	const char *text = element_attribute(element, "level");
	if (!text)
		return 0;
	event->level = LEVEL_VERBOSE;
	if (map_get(&p->own_levels, text, strlen(text)))
		return 0;
	struct suggestion suggestion = { .typed = xml_local_name(text) };
	for (event->level = 0; event->level < ARRAY_LENGTH(standard); event->level++) {
		if (strcmp(suggestion.typed, standard[event->level]) == 0)
			return 0;
		suggestion_offer(&suggestion, standard[event->level]);
	}
	return error_at_line(p->reader->err, element->line, "unknown level '%s'%s", text,
	                     suggestion_hint(&suggestion));
}

static int read_event_template(struct provider_reader *p, const struct element *element,
                               struct event *event)
{
	const char *id = element_attribute(element, "template");
	if (!id)
		return 0;
	struct template *template = map_get(&p->templates_by_id, id, strlen(id));
	if (template) {
		template->used = true;
		event->template = template;
		return 0;
	}
	struct suggestion suggestion = { .typed = id };
	vec_for_each(known, &p->template_elements)
		suggestion_offer(&suggestion, element_attribute(*known, "tid"));
	return error_at_line(p->reader->err, element->line, "unknown template '%s'%s", id,
	                     suggestion_hint(&suggestion));
}

static int read_event(struct provider_reader *p, const struct element *element, struct event *event)
{
	static const char *const attributes[] = { "value",    "version",   "symbol",   "level",
		                                  "template", "channel",   "keywords", "message",
		                                  "name",     "notLogged", "opcode",   "task",
		                                  NULL };
	event->line = element->line;
	if (element_check_attributes(element, attributes, p->reader->err) < 0 ||
	    read_event_number(p, element, event) < 0 || read_event_name(p, element, event) < 0 ||
	    read_event_level(p, element, event) < 0 || read_event_template(p, element, event) < 0)
		return -1;
	if (p->provider.event_count > PROVIDER_PROBES_MAX)
		return error_at_line(p->reader->err, element->line,
		                     "a provider can have at most %d events", PROVIDER_PROBES_MAX);
	p->reader->event_fields += event_fields(event).count;
	if (p->reader->event_fields > EVENT_FIELDS_MAX)
		return error_at_line(p->reader->err, element->line,
		                     "the events have more than %d fields in all",
		                     EVENT_FIELDS_MAX);
	return 0;
}

static int read_provider_name(struct provider_reader *p, const struct element *element)
{
	struct reader *reader = p->reader;
	const char *text, *name;
	if (element_require(element, "name", &text, reader->err) < 0 ||
	    name_from_text(element, text, reader->arena, &name, reader->err) < 0)
		return -1;
	if (isdigit((unsigned char)name[strlen(name) - 1]))
		name = arena_printf(reader->arena, "%s_", name);
	if (strlen(name) > PROVIDER_NAME_MAX)
		return error_at_line(reader->err, element->line,
		                     "a provider's name can have at most %d characters",
		                     PROVIDER_NAME_MAX);
	p->provider.name = name;
	return name_claim(&reader->provider_names, upper_case(arena_strdup(reader->arena, name)),
	                  element, text, reader->arena, reader->err);
}

static int read_provider_parts(struct provider_reader *p, const struct element *element)
{
	struct arena *arena = p->reader->arena;
	struct error *err = p->reader->err;
	if (read_provider_name(p, element) < 0 ||
	    collect(element, "levels", "level", &p->level_elements, err) < 0 ||
	    collect(element, "templates", "template", &p->template_elements, err) < 0 ||
	    collect(element, "events", "event", &p->event_elements, err) < 0)
		return -1;
	vec_for_each(level, &p->level_elements) {
		const char *name;
		if (element_require(*level, "name", &name, err) < 0)
			return -1;
		map_put(&p->own_levels, name, strlen(name), level);
	}

	struct template *templates =
		arena_alloc(arena, p->template_elements.count * sizeof *templates);
	p->provider.templates = templates;
	vec_for_each(template, &p->template_elements)
		if (read_template(p, *template, &templates[p->provider.template_count++]) < 0)
			return -1;

	struct event *events = arena_alloc(arena, p->event_elements.count * sizeof *events);
	p->provider.events = events;
	vec_for_each(event, &p->event_elements)
		if (read_event(p, *event, &events[p->provider.event_count++]) < 0)
			return -1;
	return 0;
}

static int read_provider(struct reader *reader, const struct element *element)
{
	struct provider_reader p = { .reader = reader, .provider.line = element->line };
	int result = read_provider_parts(&p, element);
	if (p.provider.event_count)
		vec_push(&reader->providers, p.provider);
	vec_deinit(&p.template_elements);
	vec_deinit(&p.event_elements);
	vec_deinit(&p.level_elements);
	map_deinit(&p.templates_by_id);
	map_deinit(&p.events_by_number);
	map_deinit(&p.own_levels);
	return result;
}

/* What surrounds <events> varies: a manifest may be part of an assembly's. Performance counters
 * have a <provider> too, elsewhere. */
static int find_providers(struct reader *reader, const struct element *element)
{
	if (element_is(element, "provider") && element_is(element->parent, "events"))
		return read_provider(reader, element);
	element_for_each(child, element)
		if (find_providers(reader, child) < 0)
			return -1;
	return 0;
}

int manifest_read(const struct buffer *document, struct manifest *manifest, struct error *err)
{
	struct reader reader = { .arena = &manifest->arena, .err = err };
	const struct element *root;
	if (xml_parse(document, reader.arena, &root, err) < 0)
		return -1;
	int result = find_providers(&reader, root);
	manifest->provider_count = reader.providers.count;
	if (reader.providers.count)
		manifest->providers =
			arena_memdup(reader.arena, reader.providers.items,
		                     reader.providers.count * sizeof *manifest->providers);
	else if (result == 0)
		result = error_at_line(err, root->line, "<%s> holds no <provider> with an <event>",
		                       root->name);
	vec_deinit(&reader.providers);
	map_deinit(&reader.provider_names);
	map_deinit(&reader.c_names);
	return result;
}
