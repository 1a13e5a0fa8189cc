/* `dscope modules` and `dscope lookup`. */
#include "modules/modules.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>

#include "cli/command.h"
#include "cli/subcommands.h"
#include "output/escape.h"
#include "target/permission.h"

enum {
	OPTION_JSON = OPTION_HELP + 1,
	CHARACTER_MAX = 4 /* bytes of UTF-8 */
};

struct arguments {
	pid_t pid;
	bool wants_json;
};

/* Returns an exit status, or GO_ON. */
static int parse(int argc, char **argv, const struct option *long_flags, struct arguments *out)
{
	for (int flag; (flag = getopt_long(argc, argv, "p:", long_flags, NULL)) != -1;) {
		struct error err;
		if (flag == OPTION_JSON)
			out->wants_json = true;
		else if (flag != 'p')
			return command_other_flag(flag);
		else if (out->pid)
			return command_misused("only one -p may be given");
		else if (command_parse_pid(optarg, &out->pid, &err) < 0)
			return command_fail(&err);
	}
	return out->pid ? GO_ON : command_misused("no process was given; use -p");
}

/* Processes choose the names of their files and symbols, which messages quote too. */
static void print_message(const char *text)
{
	char *shown = escape_controls(text);
	command_message(shown);
	free(shown);
}

static void print_name(const char *name, size_t width)
{
	char *shown = escape_controls(name);
	printf("%-*s", (int)width, shown);
	free(shown);
}

static bool read_modules(struct modules *modules, pid_t pid)
{
	struct error err;
	if (modules_read(modules, pid, &err) == 0) {
		vec_for_each(omission, &modules->omissions)
			print_message(*omission);
		return true;
	}
	if (errno == EACCES || errno == EPERM) {
		permission_explain(modules->process.tid, errno, &err);
		error_prepend(&err, "cannot read process %d: ", pid);
	}
	print_message(err.message);
	return false;
}

static int finish(struct modules *modules, bool has_succeeded)
{
	struct error err;
	modules_deinit(modules);
	if (fflush(stdout) == 0 && !ferror(stdout))
		return has_succeeded ? 0 : STATUS_FAILURE;
	error_format(&err, NULL, errno, "cannot write the output");
	return command_fail(&err);
}

static void print_table(const struct modules *modules)
{
	size_t width = strlen("NAME");
	vec_for_each(module, &modules->list) {
		const char *path = (*module)->path;
		size_t length = escaped_length(path, strlen(path), ESCAPE_CONTROLS);
		width = length > width ? length : width;
	}
	print_name("NAME", width);
	printf("  %-14s  %-10s  %s\n", "RELOCATION", "START", "SIZE");
	vec_for_each(item, &modules->list) {
		const struct loaded_module *module = *item;
		print_name(module->path, width);
		printf("  0x%-12" PRIx64 "  0x%-8" PRIx64 "  0x%" PRIx64 "\n", module->bias,
		       module->text.start, module->text.end - module->text.start);
	}
}

/* Of the printable character that the text starts with, or 0. */
static size_t printable_length(const char *text)
{
	for (size_t length = 1; length <= strnlen(text, CHARACTER_MAX); length++)
		if (escaped_length(text, length, ESCAPE_CONTROLS) == length)
			return length;
	return 0;
}

/* JSON has no way to write a byte that is not UTF-8, so it is a lone surrogate, as in Python. */
static void print_json_text(const char *text)
{
	while (*text) {
		unsigned char byte = *text;
		size_t length = printable_length(text);
		if (length)
			printf("%s%.*s", strchr("\"\\", byte) ? "\\" : "", (int)length, text);
		else
			printf("\\u%s%02x", byte < 0x80 ? "00" : "dc", byte);
		text += length ? length : 1;
	}
}

static void print_json(const struct modules *modules)
{
	vec_for_each(item, &modules->list) {
		const struct loaded_module *module = *item;
		printf("%s\n  {\"name\": \"", item == modules->list.items ? "[" : ",");
		print_json_text(module->path);
		printf("\", \"relocation\": %" PRId64 ", \"text_start\": %" PRIu64
		       ", \"text_size\": %" PRIu64,
		       (int64_t)module->bias, module->text.start,
		       module->text.end - module->text.start);
		printf(module->build_id ? ", \"build_id\": \"%s\"}" : ", \"build_id\": null}",
		       module->build_id);
	}
	puts("\n]");
}

int modules_main(int argc, char **argv)
{
	static const struct option long_flags[] = { { "help", no_argument, NULL, OPTION_HELP },
		                                    { "json", no_argument, NULL, OPTION_JSON },
		                                    { 0 } };
	struct arguments arguments = { 0 };
	struct modules modules = { 0 };
	int status = parse(argc, argv, long_flags, &arguments);
	if (status != GO_ON)
		return status;
	if (optind < argc)
		return command_misused("modules takes only -p and --json");
	bool is_read = read_modules(&modules, arguments.pid);
	if (is_read)
		(arguments.wants_json ? print_json : print_table)(&modules);
	return finish(&modules, is_read);
}

static int find(const struct modules *modules, const char *word, struct location *location,
                struct error *err)
{
	if (strncasecmp(word, "0x", 2) || strchr(word, '`'))
		return modules_find_name(modules, word, location, err);
	char *end;
	errno = 0;
	uint64_t address = strtoull(word, &end, 16);
	if (*end || errno)
		return error_set(err, "'%s' is not a hexadecimal address of 64 bits", word);
	return modules_find_address(modules, address, location, err);
}

static void print_location(const struct location *location)
{
	printf("0x%" PRIx64 " ", location->address);
	print_name(basename(location->module->path), 0);
	putchar('`');
	if (location->symbol)
		print_name(location->symbol, 0);
	if (location->offset || !location->symbol)
		printf("%s0x%" PRIx64, location->symbol ? "+" : "", location->offset);
	const char *plain =
		location->symbol ? image_demangle(location->module->image, location->symbol) : NULL;
	if (plain && strcmp(plain, location->symbol)) {
		putchar(' ');
		print_name(plain, 0);
	}
	putchar('\n');
}

static bool look_up_each(const struct modules *modules, char **words)
{
	bool has_all = true;
	for (; *words; words++) {
		struct location location;
		struct error err;
		if (find(modules, *words, &location, &err) == 0) {
			print_location(&location);
		} else {
			print_message(err.message);
			has_all = false;
		}
	}
	return has_all;
}

int lookup_main(int argc, char **argv)
{
	static const struct option long_flags[] = { { "help", no_argument, NULL, OPTION_HELP },
		                                    { 0 } };
	struct arguments arguments = { 0 };
	struct modules modules = { 0 };
	int status = parse(argc, argv, long_flags, &arguments);
	if (status != GO_ON)
		return status;
	if (optind == argc)
		return command_misused("lookup takes a name, or an address that starts with 0x");
	return finish(&modules, read_modules(&modules, arguments.pid) &&
	                                look_up_each(&modules, argv + optind));
}
