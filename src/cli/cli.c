/* Arguments, messages and the exit status. */
#include "cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "cli/build_step.h"
#include "cli/command.h"
#include "cli/subcommands.h"
#include "cli/words.h"
#include "trace/trace.h"

enum {
	OPTION_ALL = OPTION_HELP + 1
};

struct command_line {
	struct trace_request request;
	struct build_step step;
	const char *version, *output_path;
	char **shebang_words;
	VEC(char *) words;
	struct arena arena;
};

static bool is_shebang_of(const char *flags, const char *path)
{
	char line[256] = "";
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return false;
	ssize_t size = pread(fd, line, sizeof line - 1, 0);
	close(fd);
	return size > 2 && strncmp(line, "#!", 2) == 0 && strstr(line, flags);
}

/* Linux passes all the flags of a #! line as one word, with the CR of a CRLF. */
static void collect_words(struct command_line *line, int argc, char **argv)
{
	struct error err;
	if (argc > 2 && argv[1][0] == '-' && strpbrk(argv[1], " \t\r") &&
	    is_shebang_of(argv[1], argv[2])) {
		argv[1][strcspn(argv[1], "\r")] = '\0';
		words_split(argv[1], &line->shebang_words, &err);
	}
	for (int i = 0; i < argc; i++) {
		if (i != 1 || !line->shebang_words)
			vec_push(&line->words, argv[i]);
		else
			for (char **word = line->shebang_words; *word; word++)
				vec_push(&line->words, *word);
	}
}

static void add_text(struct trace_request *request, int flag, const char *text)
{
	static const enum source_kind kinds[] = {
		['n'] = SOURCE_ARGUMENT, ['f'] = SOURCE_FUNCTION, ['m'] = SOURCE_MODULE,
		['P'] = SOURCE_PROVIDER, ['i'] = SOURCE_ID,
	};
	struct script_source source = { .kind = kinds[flag] };
	buffer_append(&source.text, text, strlen(text));
	buffer_text(&source.text);
	vec_push(&request->sources, source);
}

static int add_script(struct trace_request *request, const char *path, struct error *err)
{
	struct script_source source = { .kind = SOURCE_SCRIPT, .path = path };
	int result = trace_read_script(path, &source.text, err);
	vec_push(&request->sources, source);
	return result;
}

static int add_pid(struct trace_request *request, const char *text, struct error *err)
{
	pid_t pid;
	if (command_parse_pid(text, &pid, err) < 0)
		return -1;
	vec_push(&request->processes, (struct named_process){ .pid = pid });
	return 0;
}

/* False unless the flag is short for an option. */
static bool add_option(struct command_line *line, int flag)
{
	static const struct {
		char flag;
		const char *assignment;
	} shorthands[] = {
		{ 'b', "bufsize=" },   { 'C', "cpp" },         { 'D', "define=" },
		{ 'F', "flowindent" }, { 'H', "cpphdrs" },     { 'I', "incdir=" },
		{ 'L', "libdir=" },    { 'q', "quiet" },       { 'S', "verbose" },
		{ 'U', "undef=" },     { 'w', "destructive" }, { 'X', "stdc=" },
		{ 'Z', "zdefs" },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(shorthands); i++) {
		const char *assignment = shorthands[i].assignment;
		if (shorthands[i].flag != flag)
			continue;
		vec_push(&line->request.options,
		         arena_printf(&line->arena, "%s%s", assignment,
		                      strchr(assignment, '=') ? optarg : ""));
		return true;
	}
	return false;
}

/* Returns an exit status, or GO_ON. */
static int take_flag(struct command_line *line, int flag)
{
	struct trace_request *request = &line->request;
	struct error err;
	char **command;
	switch (flag) {
	case 'c':
		if (words_split(optarg, &command, &err) < 0)
			return command_fail(&err);
		vec_push(&request->processes, (struct named_process){ .command = command });
		return GO_ON;
	case 'p':
		return add_pid(request, optarg, &err) < 0 ? command_fail(&err) : GO_ON;
	case OPTION_ALL:
		request->takes_all = true;
		vec_push(&request->options, "zdefs");
		return GO_ON;
	case 'e':
	case 'l':
		request->mode = flag == 'l' ? TRACE_LIST : TRACE_COMPILE;
		return GO_ON;
	case 'h':
		line->step.writes_header = true;
		return GO_ON;
	case 'G':
		line->step.writes_object = true;
		return GO_ON;
	case '3':
	case '6':
		line->step.is_32_bit = flag == '3';
		return strcmp(optarg, flag == '3' ? "2" : "4") == 0 ? GO_ON : command_misused(NULL);
	case 'n':
	case 'f':
	case 'm':
	case 'P':
	case 'i':
		add_text(request, flag, optarg);
		return GO_ON;
	case 'o':
		line->output_path = optarg;
		return GO_ON;
	case 'v':
		request->is_verbose = true;
		return GO_ON;
	case 's':
		return add_script(request, optarg, &err) < 0 ? command_fail(&err) : GO_ON;
	case 'V':
		printf("dscope %s\n", line->version);
		return 0;
	case 'x':
		vec_push(&request->options, optarg);
		return GO_ON;
	case 'a':
	case 'A':
		command_message("anonymous tracing is for a kernel's boot, and dscope traces only "
		                "processes; -c traces one from its start");
		return STATUS_FAILURE;
	default:
		return add_option(line, flag) ? GO_ON : command_other_flag(flag);
	}
}

static bool is_pasted_flag(const char *word)
{
	static const char en_dash[] = "\u2013";
	return strncmp(word, en_dash, strlen(en_dash)) == 0 &&
	       isalpha((unsigned char)word[strlen(en_dash)]);
}

/* The words that are no flags name objects. */
static int run_build_step(struct command_line *line)
{
	struct error err;
	line->step.output_path = line->output_path;
	line->step.objects = line->words.items + optind;
	line->step.object_count = line->words.count - (size_t)optind;
	enum step_result result = build_step_run(&line->step, &line->request, &err);
	if (result == STEP_DONE)
		return 0;
	return result == STEP_MISUSED ? command_misused(err.message) : command_fail(&err);
}

static int parse(struct command_line *line)
{
	static const char flags[] = "3:6:aAb:Cc:D:eFf:GhHI:i:L:lm:n:o:P:p:qSs:U:vVwX:x:Z";
	static const struct option long_flags[] = {
		{ "all", no_argument, NULL, OPTION_ALL },
		{ "help", no_argument, NULL, OPTION_HELP },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	struct trace_request *request = &line->request;
	int count = (int)line->words.count;
	line->words.items[0] = program_invocation_short_name;
	for (int flag;
	     (flag = getopt_long(count, line->words.items, flags, long_flags, NULL)) != -1;) {
		int status = take_flag(line, flag);
		if (status != GO_ON)
			return status;
	}
	if (!request->sources.count && request->mode == TRACE_LIST)
		add_text(request, 'n', ":::");
	for (int i = optind; i < count; i++)
		if (is_pasted_flag(line->words.items[i])) {
			command_message("a flag starts with a typographic dash; write a plain -");
			return STATUS_USAGE;
		}
	if (is_build_step(&line->step))
		return run_build_step(line);
	if (line->step.is_32_bit) {
		command_message("-32 is for -h and -G; dscope traces only 64-bit processes");
		return STATUS_USAGE;
	}
	if (!request->sources.count)
		return command_misused(count > 1 ? "no script was given; use -n or -s" : NULL);
	const char *script = request->sources.items[0].path;
	vec_push(&request->arguments, script ? script : program_invocation_short_name);
	for (int i = optind; i < count; i++)
		vec_push(&request->arguments, line->words.items[i]);
	return GO_ON;
}

static int run(struct command_line *line)
{
	struct error err;
	if (line->output_path)
		line->request.output =
			open(line->output_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	if (line->request.output < 0) {
		error_format(&err, NULL, errno, "failed to open output file %s", line->output_path);
		return command_fail(&err);
	}
	int status = trace_run(&line->request, &err);
	return status < 0 ? command_fail(&err) : status;
}

static void command_line_deinit(struct command_line *line)
{
	struct trace_request *request = &line->request;
	vec_for_each(source, &request->sources)
		buffer_deinit(&source->text);
	vec_for_each(process, &request->processes)
		free(process->command);
	vec_deinit(&request->sources);
	vec_deinit(&request->processes);
	vec_deinit(&request->options);
	vec_deinit(&request->arguments);
	vec_deinit(&line->words);
	free(line->shebang_words);
	arena_deinit(&line->arena);
}

/* Otherwise a file of ours would take a closed stream's number, and get its output. */
static void reserve_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDWR | O_CLOEXEC);
}

int cli_main(int argc, char **argv, const char *version)
{
	struct command_line line = { .request = { .output = STDOUT_FILENO,
		                                  .message = command_message },
		                     .version = version };
	if (argc < 1)
		return STATUS_USAGE;
	reserve_standard_streams();
	for (const struct subcommand *row = subcommands; argc > 1 && row->name; row++)
		if (strcmp(argv[1], row->name) == 0) {
			argv[1] = program_invocation_short_name;
			return row->run(argc - 1, argv + 1);
		}
	collect_words(&line, argc, argv);
	int status = parse(&line);
	if (status == GO_ON)
		status = run(&line);
	command_line_deinit(&line);
	return status;
}
