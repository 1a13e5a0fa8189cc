#include "cli/help.h"

#include <errno.h>
#include <stdio.h>

#include "cli/subcommands.h"
#include "trace/options.h"

static const char usage[] =
	"Usage: %1$s [-CeFHlqSvVwZ] [-c COMMAND] [-p PID] [--all] [-o FILE] [-b SIZE]\n"
	"              [-x OPTION[=VALUE]] [-D NAME[=VALUE]] [-U NAME] [-I DIR] [-L DIR]\n"
	"              {-s SCRIPT | -n TEXT | -f TEXT | -m TEXT | -P TEXT | -i TEXT}...\n"
	"              [ARGUMENT...]\n"
	"       %1$s {-h | -G} [-32 | -64] [-C] [-o FILE] -s PROVIDERS [OBJECT...]\n";

static const char help[] =
	"\n"
	"Runs a D script against processes, without root.\n"
	"\n"
	"The script:\n"
	"  -s SCRIPT   a script in a file\n"
	"  -n TEXT     a script: [[[PROVIDER:]MODULE:]FUNCTION:]NAME [/PREDICATE/] [{ ACTIONS }]\n"
	"  -f TEXT     the same, with descriptions that end in the FUNCTION\n"
	"  -m TEXT     the same, ending in the MODULE\n"
	"  -P TEXT     the same, with only the PROVIDER\n"
	"  -i TEXT     the same, with a probe's id\n"
	"  -L DIR      read the declarations in DIR/*.d first\n"
	"  -C          run the script through the C preprocessor, with:\n"
	"  -D NAME       a macro, or NAME=VALUE\n"
	"  -U NAME       no such macro\n"
	"  -I DIR        a directory for #include\n"
	"  -H            a list of the included files\n"
	"\n"
	"The processes:\n"
	"  -c COMMAND  start and trace COMMAND, with its children\n"
	"  -p PID      attach to a running process, with its children\n"
	"  --all       attach to each of your processes in which a probe matches\n"
	"\n"
	"The run:\n"
	"  -b SIZE     each thread's room for records\n"
	"  -F          indent the output by function entry and return\n"
	"  -o FILE     append the output to FILE\n"
	"  -q          print only what the script prints\n"
	"  -S          show each clause's intermediate code\n"
	"  -v          report the script's stability; with -l, show the probes' arguments\n"
	"  -w          allow destructive actions\n"
	"  -x OPTION   set an option, as #pragma D option does\n"
	"  -Z          allow descriptions that match no probe at the start\n"
	"\n"
	"Instead of a run:\n"
	"  -e          compile the script\n"
	"  -l          list the probes that match, or all\n"
	"  -V          print the version\n"
	"  --help      print this\n"
	"\n"
	"To put probes into a program, from the provider blocks of the file that -s names:\n"
	"  -h          write a C header with their macros, to NAME.h or the file of -o\n"
	"  -G          write an object with their semaphores, to NAME.o or the file of -o\n"
	"  -32, -64    the object's class (-64)\n"
	"\n"
	"In the script, $target is the first -c or -p, and the arguments are $1, $2 and so on.\n"
	"\n";

static const char example[] =
	"\n"
	"Example:\n"
	"  dscope -n 'syscall:::entry { @[probefunc] = count(); }' -c 'ls -l'\n"
	"\n"
	"Options for -x:\n";

static void print_usage(FILE *stream)
{
	fprintf(stream, usage, program_invocation_short_name);
	for (const struct subcommand *row = subcommands; row->name; row++)
		fprintf(stream, "       %s %s %s\n", program_invocation_short_name, row->name,
		        row->arguments);
}

void help_print(void)
{
	struct buffer options = { 0 };
	options_describe(&options);
	print_usage(stdout);
	fputs(help, stdout);
	for (const struct subcommand *row = subcommands; row->name; row++)
		printf("%s %s.\n", row->name, row->summary);
	printf("%s%s", example, buffer_text(&options));
	buffer_deinit(&options);
}

void help_print_usage(void)
{
	print_usage(stderr);
	fprintf(stderr, "Try '%s --help' for more.\n", program_invocation_short_name);
}
