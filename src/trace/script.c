#include "trace/script.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "provider/fixed.h"
#include "provider/provider.h"
#include "trace/inspect.h"
#include "trace/preprocess.h"
#include "trace/signature.h"

int trace_read_script(const char *path, struct buffer *text, struct error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_set_errno(err, errno, "failed to open %s", path);
	int result = buffer_read_up_to(text, fd, SOURCE_SIZE_MAX + 1);
	if (result < 0)
		error_format(err, NULL, errno, "failed to read %s", path);
	close(fd);
	buffer_text(text);
	return result;
}

char *script_title(const struct script_source *source, const char *quote)
{
	const char *name = source->path ? source->path : (const char *)source->text.bytes;
	return xasprintf("%s %s%.*s%s", source->path ? "script" : "description", quote,
	                 (int)strcspn(name, source->path ? "" : "{/;"), name, quote);
}

static int blame_source(const struct script_source *source, struct error *err)
{
	if (source->path)
		return error_wrap(err, "failed to compile script %s: ", source->path);
	return error_wrap(err,
	                  "invalid probe specifier %.600s: ", (const char *)source->text.bytes);
}

int script_blame(const struct script *script, const struct source *source, struct error *err)
{
	if (script->options.error_tags && err->tag)
		error_prepend(err, "[%s] ", err->tag);
	if (!source)
		return -1;
	if (source->is_library)
		return error_wrap(err, "failed to compile library %s: ", source->name);
	if (source->index >= script->request->sources.count)
		return -1;
	return blame_source(&script->request->sources.items[source->index], err);
}

static void pass_options_on(struct script *script)
{
	script->settings.default_arguments = script->options.default_arguments;
	script->settings.string_size = (uint32_t)script->options.string_size;
	script->settings.least_attributes = script->options.least_attributes;
	script->settings.ustack_frames = script->options.ustack_frames;
	script->settings.jstack_frames = script->options.jstack_frames;
	script->settings.version = script->options.version;
	script->settings.allows_empty = script->options.allows_empty;
	script->settings.scratch_size = script->options.scratch_size;
}

static int set_pragma(void *context, const char *name, const char *value, struct error *err)
{
	struct script *script = context;
	if (options_set(&script->options, name, value, OPTION_IN_SCRIPT, err) < 0)
		return -1;
	pass_options_on(script);
	return 0;
}

static enum library_answer need_library(void *context, const char *name, struct error *err)
{
	return libraries_need(&((struct script *)context)->libraries, name, err);
}

static const struct static_probe *
find_probes(void *context, const struct probe_description *description, size_t *count)
{
	return prospect_find_probes(((struct script *)context)->prospect, description, count);
}

struct id_search {
	unsigned long left;
	struct probe_description *description;
	bool is_found;
};

static void count_down(void *context, const struct fixed_probe *probe)
{
	struct id_search *search = context;
	if (--search->left)
		return;
	search->description->provider = probe->names.provider;
	search->description->function = probe->names.function;
	search->description->name = probe->names.name;
	search->is_found = true;
}

/* The fixed probes are the first in the catalog. */
static bool name_probe(unsigned long id, struct probe_description *description)
{
	struct id_search search = { .left = id, .description = description };
	fixed_visit_all(count_down, &search);
	return search.is_found;
}

static int set_command_line_options(struct script *script, struct error *err)
{
	vec_for_each(assignment, &script->request->options)
		if (options_assign(&script->options, *assignment, err) < 0)
			return -1;
	pass_options_on(script);
	return 0;
}

static int blame_compiler(const struct script *script, struct error *err)
{
	return script_blame(script, program_failed_source(script->program), err);
}

static int parse(struct script *script, const struct script_source *source, struct error *err)
{
	const char *name = source->path ? source->path : "", *text = (char *)source->text.bytes;
	struct buffer output = { 0 };
	int result;
	/* The compiler says better than cpp what is wrong with a file that is no text. */
	if (!script->options.cpp.is_wanted || source_flaw(text, source->text.size)) {
		result = program_parse(script->program, source->kind, name, text, source->text.size,
		                       err);
	} else if (preprocess(&script->options.cpp, source, &output, err) < 0) {
		buffer_deinit(&output);
		return blame_source(source, err);
	} else {
		result = program_parse_preprocessed(script->program, source->kind, name,
		                                    (char *)output.bytes, output.size, text, err);
	}
	buffer_deinit(&output);
	return result < 0 ? blame_compiler(script, err) : 0;
}

static int parse_and_check(struct script *script, struct error *err)
{
	const struct options *options = &script->options;
	script->libraries =
		(struct libraries){ .program = script->program, .request = script->request };
	if (!options->skips_libraries &&
	    libraries_read(&script->libraries, &options->library_directories, err) < 0)
		return blame_compiler(script, err);
	vec_for_each(source, &script->request->sources)
		if (parse(script, source, err) < 0)
			return -1;
	return program_check(script->program, err) < 0 ? blame_compiler(script, err) : 0;
}

static int check_arguments(const struct script *script, struct error *err)
{
	size_t unused = program_unused_argument(script->program);
	if (!unused || script->options.allows_unused_arguments)
		return 0;
	error_format(err, "D_MACRO_UNUSED", 0,
	             "extraneous argument '%s' ($%zu is not referenced)%s",
	             script->settings.arguments[unused], unused,
	             script->request->processes.count && script->request->processes.items[0].command
	                     ? "; put a command and its arguments in one pair of quotes"
	                     : "");
	return script_blame(script, NULL, err);
}

static int compile(struct script *script, struct error *err)
{
	if (set_command_line_options(script, err) < 0)
		return -1;
	script->program = program_create(&script->settings);
	return parse_and_check(script, err);
}

/* The names that the traced programs declare are offered only to a script that fails without them.
 * So they cannot change what another one means, and it does not wait for them to be read. */
static int compile_with_noted_names(struct script *script, struct error *err)
{
	if (!script->program || !script->prospect)
		return -1;
	struct script fresh = { .request = script->request,
		                .settings = script->settings,
		                .prospect = script->prospect };
	fresh.settings.notes = prospect_notes(script->prospect, &fresh.settings.note_count);
	if (fresh.settings.note_count) {
		script_deinit(script);
		*script = fresh;
		if (compile(script, err) == 0)
			return 0;
	}
	prospect_report_flaws(script->prospect);
	return -1;
}

int script_init(struct script *script, const struct trace_request *request, pid_t target,
                struct prospect *prospect, struct error *err)
{
	*script = (struct script){ .request = request, .prospect = prospect };
	script->settings = (struct lang_settings){
		.target = target,
		.arguments = request->arguments.items,
		.argument_count = request->arguments.count,
		.set_option = set_pragma,
		.argument_type = signature_argument_type,
		.find_probes = prospect ? find_probes : NULL,
		.need_library = need_library,
		.context = script,
		.name_probe = name_probe,
		.is_kernel_provider = provider_is_in_kernel,
	};
	if ((compile(script, err) < 0 && compile_with_noted_names(script, err) < 0) ||
	    check_arguments(script, err) < 0)
		return -1;
	if (ir_program_create(script->program, &script->ir, err) < 0)
		return script_blame(script, NULL, err);
	script->code = code_create(script->ir);

	for (size_t i = 0; i < script->program->clause_count; i++) {
		const struct clause *clause = &script->program->clauses[i];
		for (size_t j = 0; j < clause->description_count; j++)
			vec_push(&script->descriptions,
			         (struct description){ &clause->descriptions[j], clause });
	}
	if (script->options.shows_code)
		inspect_code(script);
	if (request->is_verbose && request->mode != TRACE_LIST)
		inspect_stability(script);
	if (!script->descriptions.count && request->mode != TRACE_COMPILE)
		return error_set(err, "no probes matched: the script has no clause");
	return 0;
}

void script_deinit(struct script *script)
{
	if (script->code)
		code_destroy(script->code);
	if (script->ir)
		ir_program_destroy(script->ir);
	if (script->program)
		program_destroy(script->program);
	vec_deinit(&script->descriptions);
	libraries_deinit(&script->libraries);
	options_deinit(&script->options);
}
