#include "trace/script.h"

#include <string.h>

int script_blame(const struct script *script, const struct source *source, struct error *err)
{
	if (script->options.error_tags && err->tag)
		error_prepend(err, "[%s] ", err->tag);
	if (!source)
		return -1;
	if (*source->name)
		return error_wrap(err, "failed to compile script %s: ", source->name);
	enum {
		SHOWN_MAX = 600
	};
	return error_wrap(err, "invalid probe specifier %.*s: ",
	                  source->size < SHOWN_MAX ? (int)source->size : SHOWN_MAX, source->text);
}

static void pass_options_on(struct script *script)
{
	script->settings.default_arguments = script->options.default_arguments;
	script->settings.string_size = (uint32_t)script->options.string_size;
}

static int set_pragma(void *context, const char *name, const char *value, struct error *err)
{
	struct script *script = context;
	if (options_set(&script->options, name, value, OPTION_IN_SCRIPT, err) < 0)
		return -1;
	pass_options_on(script);
	return 0;
}

static int set_command_line_options(struct script *script, struct error *err)
{
	vec_for_each(assignment, &script->request->options)
		if (options_assign(&script->options, *assignment, err) < 0)
			return -1;
	pass_options_on(script);
	return 0;
}

static int parse_and_check(struct script *script, struct error *err)
{
	vec_for_each(source, &script->request->sources)
		if (program_parse(script->program, source->path ? SOURCE_SCRIPT : SOURCE_ARGUMENT,
		                  source->path ? source->path : "",
		                  (const char *)source->text.bytes, source->text.size, err) < 0)
			return -1;
	return program_check(script->program, err);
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

int script_init(struct script *script, const struct trace_request *request, pid_t target,
                struct error *err)
{
	*script = (struct script){ .request = request };
	script->settings = (struct lang_settings){
		.target = target,
		.arguments = request->arguments.items,
		.argument_count = request->arguments.count,
		.set_option = set_pragma,
		.context = script,
	};
	if (set_command_line_options(script, err) < 0)
		return -1;
	script->program = program_create(&script->settings);
	if (parse_and_check(script, err) < 0)
		return script_blame(script, program_failed_source(script->program), err);
	if (check_arguments(script, err) < 0)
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
	return script->descriptions.count ? 0 : error_set(err, "no probes matched");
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
	options_deinit(&script->options);
}
