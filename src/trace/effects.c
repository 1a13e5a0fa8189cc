#include "trace/effects.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "output/printf.h"
#include "output/text.h"

int effects_check_permission(const struct session *session, struct error *err)
{
	const struct node *call = session->script.program->usage.destructive_call;
	if (!call || session->script.options.allows_destructive ||
	    session->request->mode != TRACE_RUN)
		return 0;
	return error_set(err,
	                 "could not enable tracing: Destructive actions not allowed: %s( ) at line "
	                 "%u needs -w",
	                 call->call.routine->name, call->position.line);
}

void effects_announce(const struct session *session)
{
	if (session->script.options.allows_destructive && !session->script.options.quiet)
		session->request->message("allowing destructive actions");
}

static int output_of(const struct effects *effects)
{
	return effects->reopened >= 0 ? effects->reopened : effects->output;
}

static struct text_options text_options_of(const struct effects *effects)
{
	const struct script *script = &effects->session->script;
	return (struct text_options){ .fd = output_of(effects),
		                      .quiet = script->options.quiet,
		                      .flow = script->options.flow_indent,
		                      .raw_bytes = script->options.raw_bytes,
		                      .print_size = script->options.print_size,
		                      .stack_indent = script->options.tables.stack_indent,
		                      .string_size = script->program->string_size };
}

static void update_sink(struct effects *effects)
{
	const struct text_options options = text_options_of(effects);
	text_sink_configure(effects->sink, &options);
}

void effects_init(struct effects *effects, struct session *session, int output)
{
	*effects = (struct effects){ .session = session, .output = output, .reopened = -1 };
	const struct text_options options = text_options_of(effects);
	effects->sink = text_sink_create(&options);
}

void effects_deinit(struct effects *effects)
{
	if (!effects->sink)
		return;
	text_sink_destroy(effects->sink);
	if (effects->reopened >= 0)
		close(effects->reopened);
}

static int run_command(struct effects *effects, char *command, struct error *err)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t ignored_by_us;
	sigemptyset(&ignored_by_us);
	sigaddset(&ignored_by_us, SIGPIPE);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &ignored_by_us);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&files);
	if (effects->reopened >= 0 || effects->output == STDERR_FILENO)
		posix_spawn_file_actions_adddup2(&files, output_of(effects), STDOUT_FILENO);

	char *arguments[] = { (char[]){ "sh" }, (char[]){ "-c" }, command, NULL };
	pid_t shell;
	int failure = posix_spawn(&shell, "/bin/sh", &files, &attributes, arguments, environ);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	if (failure)
		return error_set_errno(err, failure, "couldn't run \"%s\"", command);
	TEMP_FAILURE_RETRY(waitpid(shell, NULL, 0));
	return 0;
}

static int reopen(struct effects *effects, const char *path, struct error *err)
{
	int previous = effects->reopened;
	int fd =
		*path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666) : -1;
	if (*path && fd < 0)
		return error_set_errno(err, errno, "couldn't freopen() \"%s\"", path);
	effects->reopened = fd;
	update_sink(effects);
	if (previous >= 0)
		close(previous);
	return 0;
}

static int perform_formatted(struct effects *effects, const struct action_desc *action,
                             const struct value *values, struct error *err)
{
	/* Without a descriptor, a writer fails as soon as its buffer overflows. */
	int overflow = 0, result;
	struct writer *text = xcalloc(1, sizeof *text);
	text->fd = -1;
	text->error = &overflow;
	write_printf(text, action->format, values, action->value_count);
	write_bytes(text, "", 1);
	if (overflow)
		result = error_set(err, "the command or file name is longer than %d KiB",
		                   WRITER_CAPACITY >> 10);
	else if (action->kind == ACTION_SYSTEM)
		result = run_command(effects, text->bytes, err);
	else
		result = reopen(effects, text->bytes, err);
	free(text);
	return result;
}

/* A terminal or a pipe has nothing to cut. */
static int truncate_output(const struct effects *effects, struct error *err)
{
	if (ftruncate(output_of(effects), 0) < 0 && errno != EINVAL)
		return error_set_errno(err, errno, "couldn't truncate the output");
	lseek(output_of(effects), 0, SEEK_SET);
	return 0;
}

static int set_option(struct effects *effects, const struct value *values, size_t count,
                      struct error *err)
{
	char *name = xasprintf("%.*s", (int)values[0].length, values[0].text);
	char *value = count > 1 ? xasprintf("%.*s", (int)values[1].length, values[1].text) : NULL;
	int result = options_set(&effects->session->script.options, name, value, OPTION_AT_RUN_TIME,
	                         err);
	if (result < 0)
		error_prepend(err, "couldn't set option \"%s\" to \"%s\": ", name, value ?: "1");
	update_sink(effects);
	free(name);
	free(value);
	return result;
}

static bool names_only_own_probes(const struct session *session,
                                  const struct probe_description *pattern)
{
	bool has_match = false;
	if (strpbrk(*pattern->provider ? pattern->provider : pattern->name, "*?[") ||
	    (!*pattern->provider && !*pattern->name))
		return false;
	vec_for_each(enabling, &session->enablings.list) {
		if (!fixed_matches(&enabling->probe, pattern))
			continue;
		enum fixed_kind kind = enabling->probe.kind;
		if (kind != FIXED_BEGIN && kind != FIXED_END && kind != FIXED_TICK)
			return false;
		has_match = true;
	}
	return has_match;
}

/* A target can write any record into its lane. It must not be able to set off, or to supply the
 * values of, an action that the script has for BEGIN, END or a tick. */
static bool is_genuine(const struct session *session, const struct record *record,
                       const struct action_desc *action)
{
	if (record->is_private)
		return true;
	const struct clause *clause = &session->script.program->clauses[action->clause];
	for (size_t i = 0; i < clause->description_count; i++)
		if (!names_only_own_probes(session, &clause->descriptions[i]))
			return action->clause == record->clause && !area_is_damaged(session->area);
	return false;
}

int effects_perform(struct effects *effects, const struct record *record,
                    const struct action_desc *action, const struct value *values, struct error *err)
{
	if (!is_genuine(effects->session, record, action)) {
		area_note_damage(effects->session->area);
		return 0;
	}
	if (action->kind == ACTION_SETOPT)
		return set_option(effects, values, action->value_count, err);
	effects->sink->flush(effects->sink);
	if (action->kind == ACTION_FTRUNCATE)
		return truncate_output(effects, err);
	return perform_formatted(effects, action, values, err);
}
