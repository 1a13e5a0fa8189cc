#include "cli/build_step.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "gen/gen.h"
#include "gen/output.h"
#include "trace/script.h"

static int check_flags(const struct build_step *step, const struct trace_request *request,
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
	return 0;
}

/* SystemTap's dtrace takes these two flags, which to us are -f with a description. */
static void drop_pic_flags(struct trace_request *request)
{
	size_t kept = 0;
	vec_for_each(source, &request->sources)
		if (source->kind == SOURCE_FUNCTION &&
		    strcasecmp(buffer_text(&source->text), "pic") == 0)
			buffer_deinit(&source->text);
		else
			request->sources.items[kept++] = *source;
	request->sources.count = kept;
}

/* In the working directory, wherever the source is. NULL if there is no name to give. */
static char *output_path(const struct build_step *step, const struct trace_request *request)
{
	if (step->output_path)
		return xstrdup(step->output_path);
	const char *source = request->sources.count == 1 ? request->sources.items[0].path : NULL;
	const char *name = source ? basename(source) : "", *dot = strrchr(name, '.');
	if (dot)
		return xasprintf("%.*s.%c", (int)(dot - name), name,
		                 step->writes_header ? 'h' : 'o');
	return step->writes_header ? NULL : xstrdup("d.out");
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
	/* `*.o` also names what the last run wrote. */
	for (size_t i = 0; i < step->object_count; i++)
		is_input |= is_file(step->objects[i], &output) && !gen_wrote_object(path);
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

static int write_file(const struct build_step *step, struct trace_request *request,
                      const char *path, struct error *err)
{
	const char *source = request->sources.items[0].path;
	bool only_compiles = request->mode == TRACE_COMPILE;
	request->mode = TRACE_COMPILE;
	vec_push(&request->arguments, source ? source : program_invocation_short_name);
	/* A build's #if may leave nothing of the file. */
	vec_push(&request->options, "empty");

	struct buffer out = { 0 };
	int result = generate(step, request, &out, err);
	if (result == 0 && !only_compiles)
		result = output_write(path, &out, err);
	buffer_deinit(&out);
	return result;
}

enum step_result build_step_run(const struct build_step *step, struct trace_request *request,
                                struct error *err)
{
	drop_pic_flags(request);
	if (check_flags(step, request, err) < 0)
		return STEP_MISUSED;
	char *path = output_path(step, request);
	if (!path) {
		error_format(err, NULL, 0,
		             "-h needs -o, unless it reads one file with a name such as NAME.d");
		return STEP_MISUSED;
	}
	bool is_done = protect_inputs(step, request, path, err) == 0 &&
	               write_file(step, request, path, err) == 0;
	free(path);
	return is_done ? STEP_DONE : STEP_FAILED;
}
