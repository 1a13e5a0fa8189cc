#include "cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/help.h"

void command_message(const char *text)
{
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
}

int command_fail(const struct error *err)
{
	command_message(err->message);
	return STATUS_FAILURE;
}

int command_misused(const char *why)
{
	if (why)
		command_message(why);
	help_print_usage();
	return STATUS_USAGE;
}

int command_other_flag(int flag)
{
	if (flag != OPTION_HELP)
		return command_misused(NULL);
	help_print();
	return 0;
}

int command_parse_pid(const char *text, pid_t *pid, struct error *err)
{
	char *end;
	long number = strtol(text, &end, 10);
	if (*end || number <= 0 || number != (pid_t)number)
		return error_set(err, "invalid pid: '%s'; -p takes one number", text);
	*pid = (pid_t)number;
	return 0;
}
