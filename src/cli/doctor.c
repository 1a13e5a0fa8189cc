/* `dscope doctor`: says what would stand in the way of tracing. */
#include <getopt.h>
#include <stdio.h>

#include "abi/area.h"
#include "cli/command.h"
#include "cli/subcommands.h"
#include "output/escape.h"
#include "target/checkup.h"
#include "target/procfs.h"

/* Processes choose their own names. */
static bool print_finding(bool has_passed, const char *subject, const char *detail)
{
	char *line = xasprintf("%-8s %s%s%s", has_passed ? "ok" : "problem", subject,
	                       detail ? ": " : "", detail ? detail : "");
	char *shown = escape_controls(line);
	puts(shown);
	free(shown);
	free(line);
	return has_passed;
}

static bool examine_system(const char *subject, int (*check)(struct error *))
{
	struct error err;
	bool has_passed = check(&err) == 0;
	return print_finding(has_passed, subject, has_passed ? NULL : err.message);
}

static bool examine_process(pid_t pid)
{
	char name[EXECNAME_MAX + 1];
	const char *remark;
	struct error err;
	procfs_name(pid, name, sizeof name);
	char *subject = xasprintf(*name ? "process %d (%s)" : "process %d", pid, name);
	bool has_passed = checkup_process(pid, &remark, &err) == 0;
	print_finding(has_passed, subject, has_passed ? remark : err.message);
	free(subject);
	return has_passed;
}

/* Prints a line for each check, and returns whether all have passed. */
static bool examine(const pid_t *pids, size_t count)
{
	bool is_clear = examine_system("tracing a command", checkup_commands);
	/* Where ptrace does not work at all, nothing else can be ok. */
	if (!is_clear)
		return false;
	if (!count)
		return examine_system("attaching to a process", checkup_attaching);
	for (size_t i = 0; i < count; i++)
		is_clear &= examine_process(pids[i]);
	return is_clear;
}

/* Returns an exit status, or GO_ON. */
static int parse(int argc, char **argv, pid_list *pids)
{
	static const struct option long_flags[] = { { "help", no_argument, NULL, OPTION_HELP },
		                                    { 0 } };
	for (int flag; (flag = getopt_long(argc, argv, "p:", long_flags, NULL)) != -1;) {
		struct error err;
		pid_t pid;
		if (flag != 'p')
			return command_other_flag(flag);
		if (command_parse_pid(optarg, &pid, &err) < 0)
			return command_fail(&err);
		vec_push(pids, pid);
	}
	return optind < argc ? command_misused(NULL) : GO_ON;
}

int doctor_main(int argc, char **argv)
{
	pid_list pids = { 0 };
	int status = parse(argc, argv, &pids);
	if (status == GO_ON)
		status = examine(pids.items, pids.count) ? 0 : STATUS_FAILURE;
	vec_deinit(&pids);
	return status;
}
