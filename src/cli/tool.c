#include "cli/tool.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"

#define SECONDS_LEAST 0.001
#define SECONDS_MOST 1e9
#define CLEAR_LINE "\r\033[K"

static bool shows_progress;

static int parse_duration(const char *text, int64_t *milliseconds, struct error *err)
{
	char *end;
	double seconds = strtod(text, &end);
	if (*end || !(seconds >= SECONDS_LEAST && seconds <= SECONDS_MOST))
		return error_set(err, "invalid duration: '%s'; -d takes seconds, such as 10 or 0.5",
		                 text);
	*milliseconds = (int64_t)(seconds * 1000);
	return 0;
}

int tool_take_flag(struct tool *tool, int flag)
{
	struct error err;
	if (flag != 'd' && flag != 'p')
		return command_other_flag(flag);
	if (flag == 'p' && tool->pid)
		return command_misused("-p may be given only once");
	int result = flag == 'p' ? command_parse_pid(optarg, &tool->pid, &err)
	                         : parse_duration(optarg, &tool->duration_ms, &err);
	return result < 0 ? command_fail(&err) : GO_ON;
}

int tool_take_command(struct tool *tool, const char *name, int argc, char **argv)
{
	tool->command = optind < argc ? argv + optind : NULL;
	if (!tool->command != !tool->pid)
		return GO_ON;
	struct error err;
	error_format(&err, NULL, 0, "%s takes either -p PID, or a command after --", name);
	return command_misused(err.message);
}

int tool_output(const struct tool *tool)
{
	return tool->command ? STDERR_FILENO : STDOUT_FILENO;
}

static void clear_progress(void)
{
	if (shows_progress)
		fputs(CLEAR_LINE, stderr);
}

static void pass_message(const char *text)
{
	clear_progress();
	command_message(text);
}

static bool is_on_terminal(void)
{
	const char *kind = getenv("TERM");
	return tcgetpgrp(STDERR_FILENO) == getpgrp() && !(kind && strcmp(kind, "dumb") == 0);
}

/* The cursor goes back to the line's start, where a command's own output belongs. */
static void add_progress(struct buffer *script, const struct tool *tool, const char *counter)
{
	buffer_printf(script,
	              "BEGIN { tool_start = timestamp; }\n"
	              "tick-250ms { printf(\"%%d %s in %%d s",
	              counter);
	if (tool->duration_ms >= 1000)
		buffer_printf(script, " of %" PRId64, (tool->duration_ms + 999) / 1000);
	buffer_printf(script,
	              "; Ctrl-C ends\\033[K\\r\", %s, (timestamp - tool_start) / 1000000000); }\n",
	              counter);
}

int tool_run(struct tool *tool, const char *script, const char *counter, struct error *err)
{
	struct trace_request *request = &tool->request;
	struct script_source source = { .kind = SOURCE_ARGUMENT };
	buffer_printf(&source.text, "%s\n", script);
	if (tool->duration_ms)
		buffer_printf(&source.text, "tick-%" PRId64 "ms { exit(0); }\n", tool->duration_ms);
	shows_progress = is_on_terminal();
	if (shows_progress)
		add_progress(&source.text, tool, counter);
	buffer_text(&source.text);

	vec_push(&request->sources, source);
	vec_push(&request->processes, { .command = tool->command, .pid = tool->pid });
	vec_push(&request->options, "quiet");
	request->output = STDERR_FILENO;
	request->message = pass_message;
	request->passes_status = true;
	int status = trace_run(request, err);
	clear_progress();
	return status;
}

void tool_deinit(struct tool *tool)
{
	vec_for_each(source, &tool->request.sources)
		buffer_deinit(&source->text);
	vec_deinit(&tool->request.sources);
	vec_deinit(&tool->request.processes);
	vec_deinit(&tool->request.options);
}
