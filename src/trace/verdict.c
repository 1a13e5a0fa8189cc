#include "trace/verdict.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "area/frame_texts.h"
#include "output/escape.h"
#include "provider/provider.h"
#include "trace/adaptation.h"
#include "trace/inspect.h"

#define HOW_TO_NAME_A_PROCESS                                                                      \
	"start one with -c, attach to one with -p, or to all of your own with --all"

static int refuse(const struct session *session, const struct description *description,
                  const char *reason, struct error *err)
{
	const struct probe_description *pattern = description->pattern;
	error_at(err, pattern->position, "D_PDESC_ZERO", "probe description %s:%s:%s:%s %s",
	         pattern->provider, pattern->module, pattern->function, pattern->name, reason);
	return script_blame(&session->script, pattern->position.source, err);
}

static bool needs_process(const struct session *session, const struct probe_description *pattern)
{
	bool has_fixed = false;
	vec_for_each(enabling, &session->enablings.list) {
		if (!fixed_matches(&enabling->probe, pattern))
			continue;
		if (!fixed_needs_process(&enabling->probe))
			return false;
		has_fixed = true;
	}
	return has_fixed || (*pattern->provider && provider_may_be_per_process(pattern->provider));
}

/* Under -Z, a script for several systems may well name some. */
static bool allows_kernel_probes(const struct script *script)
{
	vec_for_each(description, &script->descriptions)
		if (!provider_is_in_kernel(description->pattern->provider))
			return script->options.allows_no_match;
	return false;
}

int verdict_on_providers(const struct session *session, struct error *err)
{
	bool allows_kernel = allows_kernel_probes(&session->script);
	vec_for_each(description, &session->script.descriptions) {
		if (!allows_kernel && provider_is_in_kernel(description->pattern->provider))
			return refuse(session, description,
			              "names a kernel probe, and dscope traces only "
			              "processes: " HOW_TO_NAME_A_PROCESS
			              ", and use their pid, syscall or USDT probes",
			              err);
		if (session->request->mode == TRACE_RUN && !session_has_process(session) &&
		    needs_process(session, description->pattern))
			return refuse(session, description,
			              "needs a process to trace: " HOW_TO_NAME_A_PROCESS, err);
	}
	return 0;
}

static void write_column(FILE *out, const char *name, int width)
{
	char *shown = escape_controls(name);
	fprintf(out, " %*s", width, shown);
	free(shown);
}

static int write_list(const struct session *session, struct error *err)
{
	FILE *out = fdopen(dup(session->request->output), "w");
	if (!out)
		return error_set_errno(err, errno, "failed to write the list");
	fprintf(out, "%5s %10s %17s %33s %s\n", "ID", "PROVIDER", "MODULE", "FUNCTION", "NAME");
	vec_for_each(match, &session->catalog.matches) {
		const struct probe_names *names = catalog_names(&session->catalog, match->probe);
		char *provider = match->pid ? xasprintf("%s%d", names->provider, match->pid)
		                            : xstrdup(names->provider);
		fprintf(out, "%5u", match->probe);
		write_column(out, provider, 10);
		write_column(out, names->module, 17);
		write_column(out, names->function, 33);
		write_column(out, names->name, 0);
		fputc('\n', out);
		if (session->request->is_verbose)
			inspect_probe(out, names, catalog_fields(&session->catalog, match->probe));
		free(provider);
	}
	bool has_failed = ferror(out);
	if ((fclose(out) != 0 || has_failed) && errno != EPIPE)
		return error_set_errno(err, errno, "failed to write the list");
	return 0;
}

static void announce(const struct session *session, const size_t *counts)
{
	const struct trace_request *request = session->request;
	for (size_t index = 0; index < request->sources.count; index++) {
		const struct script_source *source = &request->sources.items[index];
		size_t count = 0;
		bool waits = false;
		for (size_t i = 0; i < session->script.descriptions.count; i++) {
			const struct probe_description *pattern =
				session->script.descriptions.items[i].pattern;
			if (pattern->position.source->index != index)
				continue;
			count += counts[i];
			waits |= !counts[i] && adaptation_awaited_by(session, pattern);
		}
		char *title = script_title(source, "'");
		char *text =
			xasprintf("%s matched %zu probe%s%s", title, count, count == 1 ? "" : "s",
		                  waits ? " so far, and waits for the runtime to load" : "");
		free(title);
		request->message(text);
		free(text);
	}
}

static bool runs_a_script(const struct session *session)
{
	vec_for_each(launch, &session->launches)
		if (launch_is_script(launch))
			return true;
	return false;
}

static const char *advice_on_waiting(const struct session *session, size_t index)
{
	const struct script *script = &session->script;
	const struct probe_description *pattern = script->descriptions.items[index].pattern;
	const struct diagnosis *diagnosis = &session->diagnoses[index];
	if (script->options.allows_no_match || session->request->mode == TRACE_LIST ||
	    !needs_process(session, pattern) || adaptation_awaited_by(session, pattern))
		return "";
	if (runs_a_script(session))
		return "; the command is a script, and -Z allows for probes in the programs that "
		       "it "
		       "runs";
	return diagnosis->field <= FIELD_MODULE ? "; -Z allows for a library that is loaded later"
	                                        : "";
}

/* "probe description P:M:F:N VERB any probes: reason". Free it. */
static char *explain_no_match(const struct session *session, size_t index, const char *verb)
{
	const struct probe_description *pattern = session->script.descriptions.items[index].pattern;
	const struct catalog_miss *miss = catalog_find_miss(&session->catalog, index);
	char *reason = !session_has_process(session) && needs_process(session, pattern)
	                       ? xstrdup("it needs a process: " HOW_TO_NAME_A_PROCESS)
	                       : diagnosis_explain(&session->diagnoses[index], pattern,
	                                           miss ? miss->reason : NULL);
	char *text =
		xasprintf("probe description %s:%s:%s:%s %s any probes: %s%s", pattern->provider,
	                  pattern->module, pattern->function, pattern->name, verb, reason,
	                  strchr(reason, '?') ? "" : advice_on_waiting(session, index));
	char *shown = escape_controls(text);
	free(text);
	free(reason);
	return shown;
}

static int check_each_matched(const struct session *session, const size_t *counts,
                              struct error *err)
{
	const struct script *script = &session->script;
	for (size_t i = 0; i < script->descriptions.count && !script->options.allows_no_match;
	     i++) {
		const struct probe_description *pattern = script->descriptions.items[i].pattern;
		if (counts[i] || adaptation_awaited_by(session, pattern) ||
		    (!session_has_process(session) && needs_process(session, pattern)))
			continue;
		const struct catalog_miss *miss = catalog_find_miss(&session->catalog, i);
		char *text = explain_no_match(session, i, "does not match");
		error_at(err, pattern->position, miss ? miss->tag : "D_PDESC_ZERO", "%s", text);
		free(text);
		return script_blame(script, pattern->position.source, err);
	}
	return 0;
}

static size_t *count_matches(const struct session *session)
{
	size_t *counts = xcalloc(session->script.descriptions.count + 1, sizeof *counts);
	vec_for_each(match, &session->catalog.matches)
		counts[match->description]++;
	return counts;
}

/* Clauses often share a description, which is reported once. */
static void report_unmatched(const struct session *session, const char *verb)
{
	size_t *counts = count_matches(session);
	struct map reported = { 0 };
	for (size_t i = 0; i < session->script.descriptions.count; i++) {
		if (counts[i])
			continue;
		char *text = explain_no_match(session, i, verb);
		if (!map_get(&reported, text, strlen(text)))
			session->request->message(text);
		map_put(&reported, text, strlen(text), &reported);
		free(text);
	}
	map_deinit(&reported);
	free(counts);
}

static void report_missing_tags(const struct session *session, const char *finding)
{
	if (!session->script.program->usage.uses_tag || session->has_tags)
		return;
	char *text = xasprintf("utag %s; a program sets them with dscope_tag_set() from "
	                       "<dscope/probe.h>",
	                       finding);
	session->request->message(text);
	free(text);
}

int verdict_on_matches(struct session *session, struct error *err)
{
	catalog_sort_matches(&session->catalog);
	if (session->request->mode == TRACE_LIST) {
		report_unmatched(session, "does not match");
		return write_list(session, err);
	}
	size_t *counts = count_matches(session);
	int result = check_each_matched(session, counts, err);
	if (result == 0 && session->request->mode == TRACE_RUN && !session->script.options.quiet)
		announce(session, counts);
	/* A command has yet to load its plugins, or to run the program that matters. */
	if (result == 0 && session->request->mode == TRACE_RUN && session->pids.count)
		report_missing_tags(session,
		                    "is empty so far, since no traced module has user tags");
	free(counts);
	return result;
}

static void report_lost_texts(const struct session *session)
{
	uint64_t lost = session->area ? area_frame_texts_lost(session->area) : 0;
	if (!lost)
		return;
	char *text = xasprintf("%" PRIu64 " interpreted frames have no name, since the table of "
	                       "their functions and files was full; trace fewer processes, or "
	                       "for a shorter time",
	                       lost);
	session->request->message(text);
	free(text);
}

void verdict_at_exit(const struct session *session)
{
	report_unmatched(session, "never matched");
	report_missing_tags(session, "was always empty, since no traced module had user tags");
	report_lost_texts(session);
}
