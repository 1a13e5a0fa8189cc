/* `dscope profile`: samples stacks, and reports where the time goes. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "abi/stack.h"
#include "cli/command.h"
#include "cli/subcommands.h"
#include "cli/tool.h"
#include "output/format.h"
#include "output/hottest.h"

/* A command is often short, and a running process often a service that must not be slowed. Neither
 * rate is round, so as not to keep step with a program's own timers. */
#define HERTZ_FOR_COMMAND 997
#define HERTZ_FOR_PROCESS 99
#define HERTZ_MOST 5000

enum {
	OPTION_WALL = OPTION_HELP + 1
};

struct profiler {
	struct tool tool;
	struct profile profile;
	long hertz; /* 0 without -F */
	bool is_wall_time;
	const char *path; /* of -o, as are the next three */
	const struct output_format *format;
	int file;
	bool has_made_file;
};

static int parse_hertz(const char *text, long *hertz, struct error *err)
{
	char *end;
	*hertz = strtol(text, &end, 10);
	if (*end || *hertz < 1 || *hertz > HERTZ_MOST)
		return error_set(err, "invalid rate: '%s'; -F takes 1 to %d samples a second", text,
		                 HERTZ_MOST);
	return 0;
}

static int parse(struct profiler *profiler, int argc, char **argv)
{
	static const struct option long_flags[] = { { "help", no_argument, NULL, OPTION_HELP },
		                                    { "wall", no_argument, NULL, OPTION_WALL },
		                                    { 0 } };
	struct error err;
	for (int flag;
	     (flag = getopt_long(argc, argv, TOOL_FLAGS "F:o:", long_flags, NULL)) != -1;) {
		int status = GO_ON;
		if (flag == 'o')
			profiler->path = optarg;
		else if (flag == OPTION_WALL)
			profiler->is_wall_time = true;
		else if (flag != 'F')
			status = tool_take_flag(&profiler->tool, flag);
		else if (parse_hertz(optarg, &profiler->hertz, &err) < 0)
			status = command_fail(&err);
		if (status != GO_ON)
			return status;
	}
	return tool_take_command(&profiler->tool, "profile", argc, argv);
}

/* An earlier profile stays until there is a new one. */
static int open_file(struct profiler *profiler, struct error *err)
{
	const char *path = profiler->path;
	profiler->format = output_format_of_path(path);
	if (!profiler->format)
		return error_set(
			err,
			"cannot tell a format from the name %s; end it in .svg, .folded or .pb.gz",
			path);
	profiler->has_made_file = access(path, F_OK) < 0;
	profiler->file = open(path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, 0666);
	return profiler->file < 0
	               ? error_set_errno(err, errno, "failed to open output file %s", path)
	               : 0;
}

static int sample(struct profiler *profiler, struct error *err)
{
	struct trace_request *request = &profiler->tool.request;
	long usual = profiler->tool.command ? HERTZ_FOR_COMMAND : HERTZ_FOR_PROCESS;
	char *script = xasprintf("profile-%ld { @samples[jstack(%d)] = count(); samples++; }",
	                         profiler->hertz ?: usual, STACK_FRAMES_MAX);
	if (profiler->is_wall_time)
		vec_push(&request->options, "sampling=wall");
	request->profile = &profiler->profile;
	int status = tool_run(&profiler->tool, script, "samples", err);
	free(script);
	return status;
}

static int print_report(const struct profiler *profiler, struct error *err)
{
	if (!profiler->profile.samples.count) {
		command_message(
			profiler->is_wall_time
				? "no samples: the run was too short; -F samples more often"
				: "no samples: too little CPU time was used; -F samples more "
				  "often, and --wall samples waiting threads too");
		return 0;
	}
	struct buffer text = { 0 };
	hottest_describe(&profiler->profile, &text);
	int result = 0;
	if (dprintf(tool_output(&profiler->tool), "%s", buffer_text(&text)) < 0 && errno != EPIPE)
		result = error_set_errno(err, errno, "failed to write the report");
	buffer_deinit(&text);
	return result;
}

static int save(const struct profiler *profiler, struct error *err)
{
	int failure = profile_save(profiler->format, &profiler->profile, profiler->file, true);
	return failure ? error_set_errno(err, failure, "failed to write %s", profiler->path) : 0;
}

static int run(struct profiler *profiler)
{
	struct error err;
	if (profiler->path && open_file(profiler, &err) < 0)
		return command_fail(&err);
	int status = sample(profiler, &err);
	if (status < 0) {
		if (profiler->has_made_file)
			unlink(profiler->path);
		return command_fail(&err);
	}
	if (print_report(profiler, &err) < 0)
		status = command_fail(&err);
	if (profiler->path && save(profiler, &err) < 0)
		status = command_fail(&err);
	return status;
}

int profile_main(int argc, char **argv)
{
	struct profiler profiler = { .file = -1 };
	int status = parse(&profiler, argc, argv);
	if (status == GO_ON)
		status = run(&profiler);
	if (profiler.file >= 0)
		close(profiler.file);
	profile_deinit(&profiler.profile);
	tool_deinit(&profiler.tool);
	return status;
}
