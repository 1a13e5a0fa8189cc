#include "trace/matcher.h"

#include <string.h>

#include "trace/inspect.h"
#include "trace/module_types.h"

struct place_key {
	const void *place;
	uint64_t variant, id;
};

/* The last clause that was given to a place, under any name, plus one. */
struct place {
	unsigned clause, descendant_clause;
};

struct search {
	struct matcher *matcher;
	struct module_matches *matches;
	const struct module *module;
	struct module_types *types; /* read at first need */
	pid_t pid;
	uint32_t description;
	struct map places, points; /* by place_key; `id` is 0 for places */
};

void matcher_init(struct matcher *matcher, struct session *session)
{
	*matcher = (struct matcher){ .session = session };
	matcher->has_matched = xcalloc(session->script.descriptions.count, sizeof(bool));
	matcher->has_missed = xcalloc(session->script.descriptions.count, sizeof(bool));
	vec_for_each(match, &session->catalog.matches)
		matcher->has_matched[match->description] = true;
}

void matcher_notice(struct matcher *matcher, const char *text)
{
	if (map_get(&matcher->notices, text, strlen(text)))
		return;
	map_put(&matcher->notices, text, strlen(text), matcher);
	reports_post(&matcher->session->reports,
	             &(struct report){ .kind = REPORT_NOTICE, .text = text });
	area_ring_bell(matcher->session->area);
}

static void pass_notice(void *context, const char *text)
{
	matcher_notice(((struct search *)context)->matcher, text);
}

static void report_miss(void *context, const char *tag, const char *reason)
{
	const struct search *search = context;
	struct matcher *matcher = search->matcher;
	if (matcher->has_missed[search->description] || matcher->has_matched[search->description])
		return;
	matcher->has_missed[search->description] = true;
	reports_post(&matcher->session->reports,
	             &(struct report){ .kind = REPORT_MISS,
	                               .match.description = search->description,
	                               .tag = tag,
	                               .text = reason });
}

/* Empty for a probe that is not a static one. */
static static_probe_list declarations_of(struct search *search, const struct probe_point *point)
{
	static_probe_list list = { 0 };
	if (point->provider != &usdt_provider)
		return list;
	if (!search->types)
		search->types = module_types_create(search->module->file->image);
	if (module_types_flaw(search->types))
		matcher_notice(search->matcher, module_types_flaw(search->types));
	module_types_find(search->types, point->place, &list);
	return list;
}

static bool report_probe(struct search *search, const struct probe_point *point)
{
	struct session *session = search->matcher->session;
	struct buffer lines = { 0 };
	if (session->request->mode == TRACE_LIST && session->request->is_verbose) {
		static_probe_list list = declarations_of(search, point);
		inspect_describe_arguments(&lines, point->fields,
		                           list.count ? list.items[0].declaration : NULL);
		vec_deinit(&list);
	}
	bool is_posted =
		reports_post(&session->reports,
	                     &(struct report){ .kind = REPORT_PROBE,
	                                       .names = point->names,
	                                       .text = lines.size ? buffer_text(&lines) : NULL });
	buffer_deinit(&lines);
	return is_posted;
}

/* A module that was not known when the script was compiled may declare the probe otherwise. */
static bool has_types_as_compiled(struct search *search, const struct probe_point *point,
                                  const struct probe_description *pattern)
{
	const struct session *session = search->matcher->session;
	if (session->request->mode != TRACE_RUN ||
	    !program_reads_args(session->script.program, pattern))
		return true;
	static_probe_list list = declarations_of(search, point);
	struct error err;
	bool agrees = true;
	vec_for_each(probe, &list)
		agrees = agrees &&
		         program_check_probe(session->script.program, pattern, probe, &err) == 0;
	vec_deinit(&list);
	if (!agrees)
		matcher_notice(
			search->matcher,
			arena_printf(&search->matches->arena,
		                     "the clause on line %u does not run at %s:::%s in %s: %s; use "
		                     "argN, or give that module's .d file with -s or #include",
		                     pattern->position.line, point->names.provider,
		                     point->names.name, point->names.module, err.message));
	return agrees;
}

/* 0 if there is no room for another. */
static uint32_t define_probe(struct search *search, const struct probe_point *point)
{
	struct matcher *matcher = search->matcher;
	const struct probe_names *names = &point->names;
	struct session *session = matcher->session;
	struct error err;
	size_t known = session->catalog.probes.count;
	uint32_t id = catalog_add(&session->catalog, names);
	if (id > known && !matcher->first_undefined &&
	    (area_define_probe(session->area, id, names, &err) < 0 ||
	     !report_probe(search, point))) {
		matcher->first_undefined = id;
		matcher_notice(matcher, "there are too many probes, and further ones do not fire; "
		                        "narrow the descriptions");
	}
	return matcher->first_undefined && id >= matcher->first_undefined ? 0 : id;
}

static void report_match(struct search *search, uint32_t id)
{
	struct matcher *matcher = search->matcher;
	const struct report report = { .kind = REPORT_MATCH,
		                       .match = { search->description, id, search->pid } };
	if (!matcher->has_started || !matcher->has_matched[search->description])
		reports_post(&matcher->session->reports, &report);
	matcher->has_matched[search->description] = true;
}

static struct matched_point *find_point(struct search *search, const struct probe_point *point,
                                        uint32_t id)
{
	const struct place_key key = { point->place, point->variant, id };
	struct matched_point *matched = map_get(&search->points, &key, sizeof key);
	if (!matched) {
		matched = arena_new(&search->matches->arena, struct matched_point);
		*matched = (struct matched_point){ .point = *point, .id = id };
		map_put(&search->points, &key, sizeof key, matched);
		vec_push(&search->matches->points, matched);
	}
	return matched;
}

static struct place *find_place(struct search *search, const struct probe_point *point)
{
	const struct place_key key = { point->place, point->variant, 0 };
	struct place *place = map_get(&search->places, &key, sizeof key);
	if (!place) {
		place = arena_new(&search->matches->arena, struct place);
		map_put(&search->places, &key, sizeof key, place);
	}
	return place;
}

/* A clause runs once for a call, however many of the function's names it has matched. */
static void add_point(void *context, const struct probe_point *point)
{
	struct search *search = context;
	const struct description *description =
		&search->matcher->session->script.descriptions.items[search->description];
	uint32_t id = define_probe(search, point);
	if (!id)
		return;
	report_match(search, id);
	if (!has_types_as_compiled(search, point, description->pattern))
		return;
	struct place *place = find_place(search, point);
	unsigned clause = description->clause->index + 1;
	if (place->clause != clause)
		clause_list_add(&find_point(search, point, id)->clauses, description);
	place->clause = clause;
	if (place->descendant_clause != clause &&
	    search->matcher->session->script.options.follow != FOLLOW_OFF &&
	    provider_matches_any_pid(description->pattern->provider, point->names.provider)) {
		clause_list_add(&find_point(search, point, id)->descendant_clauses, description);
		place->descendant_clause = clause;
	}
}

void module_matches_init(struct module_matches *matches, struct matcher *matcher,
                         const struct module *module, pid_t pid)
{
	const struct script *script = &matcher->session->script;
	struct search search = {
		.matcher = matcher, .matches = matches, .module = module, .pid = pid
	};
	void *memo = NULL;
	const struct module_search in_module = {
		.module = module,
		.pid = pid,
		.arena = &matches->arena,
		.memo = &memo,
		.context = &search,
		.found_point = add_point,
		.notice = pass_notice,
		.missed = report_miss,
	};
	*matches = (struct module_matches){ 0 };
	for (; search.description < script->descriptions.count; search.description++) {
		const struct probe_description *pattern =
			script->descriptions.items[search.description].pattern;
		providers_find_points(&in_module, pattern);
		if (!matcher->has_matched[search.description])
			diagnosis_add_module(&matcher->session->diagnoses[search.description],
			                     pattern, module, pid);
	}
	module_types_destroy(search.types);
	map_deinit(&search.places);
	map_deinit(&search.points);
}

void module_matches_deinit(struct module_matches *matches)
{
	vec_for_each(point, &matches->points) {
		vec_deinit(&(*point)->clauses);
		vec_deinit(&(*point)->descendant_clauses);
	}
	vec_deinit(&matches->points);
	arena_deinit(&matches->arena);
}
