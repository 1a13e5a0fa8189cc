#include "cli/build_step.h"

#include <string.h>
#include <sys/stat.h>

#include "gen/gen.h"
#include "gen/output.h"
#include "trace/script.h"

int build_step_check(const struct build_step *step, const struct trace_request *request,
                     struct error *err)
{
	const char *flag = step->writes_header ? "-h" : "-G";
	if (step->writes_header && step->writes_object)
		return error_set(err, "-h and -G each write a file; run them one after the other");
	if (request->mode == TRACE_LIST || request->processes.count || request->takes_all)
		return error_set(err, "%s traces nothing, so it takes no -c, -p, -l or --all",
		                 flag);
	if (!request->sources.count)
		return error_set(err, "%s writes a %s from a provider file; name one with -s", flag,
		                 step->writes_header ? "header" : "linkable object");
	if (!step->output_path && (request->sources.count > 1 || !request->sources.items[0].path))
		return error_set(err, "%s needs -o, unless it reads exactly one file", flag);
	return 0;
}

/* In the working directory, wherever the source is. */
static char *default_output(const struct build_step *step, const char *source)
{
	const char *name = basename(source), *dot = strrchr(name, '.');
	size_t length = dot && dot != name ? (size_t)(dot - name) : strlen(name);
	return xasprintf("%.*s.%c", (int)length, name, step->writes_header ? 'h' : 'o');
}

static bool is_file(const char *path, const struct stat *file)
{
	struct stat other;
	return path && stat(path, &other) == 0 && other.st_dev == file->st_dev &&
	       other.st_ino == file->st_ino;
}

static int protect_inputs(const struct build_step *step, const struct trace_request *request,
                          const char *path, struct error *err)
{
	struct stat output;
	if (stat(path, &output) < 0 || !S_ISREG(output.st_mode))
		return 0;
	bool is_input = false;
	vec_for_each(source, &request->sources)
		is_input |= is_file(source->path, &output);
	/* With -o, `*.o` may well name the output of the last run. */
	for (size_t i = 0; !step->output_path && i < step->object_count; i++)
		is_input |= is_file(step->objects[i], &output);
	return is_input ? error_set(err, "the output %s is also an input; name another with -o",
	                            path)
	                : 0;
}

static int generate(const struct build_step *step, const struct trace_request *request,
                    struct buffer *out, struct error *err)
{
	struct script script;
	int result = script_init(&script, request, 0, NULL, err);
	if (result == 0) {
		result = step->writes_header
		                 ? gen_header(script.program, out, err)
		                 : gen_object(script.program, step->is_32_bit, out, err);
		if (result < 0 && script.options.error_tags && err->tag)
			error_prepend(err, "[%s] ", err->tag);
	}
	script_deinit(&script);
	return result;
}

int build_step_run(const struct build_step *step, struct trace_request *request, struct error *err)
{
	const char *source = request->sources.items[0].path;
	bool only_compiles = request->mode == TRACE_COMPILE;
	request->mode = TRACE_COMPILE;
	vec_push(&request->arguments, source ? source : "");
	/* A build's #if may leave nothing of the file. */
	vec_push(&request->options, "empty");

	char *path = step->output_path ? xstrdup(step->output_path) : default_output(step, source);
	struct buffer out = { 0 };
	int result = protect_inputs(step, request, path, err);
	if (result == 0)
		result = generate(step, request, &out, err);
	if (result == 0 && !only_compiles)
		result = output_write(path, &out, err);
	buffer_deinit(&out);
	free(path);
	return result;
}
