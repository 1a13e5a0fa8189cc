/* What the commands of this folder share: messages, exit statuses and common arguments. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

enum {
	STATUS_FAILURE = 1,
	STATUS_USAGE = 2,
	GO_ON = -1,       /* in place of an exit status */
	OPTION_HELP = 256 /* a command's other long flags follow it */
};

void command_message(const char *text);
/* Each prints, and returns the exit status. `why` may be NULL. */
int command_fail(const struct error *err);
int command_misused(const char *why);
/* For what getopt_long returns that is no flag of the command: OPTION_HELP, or a mistake. */
int command_other_flag(int flag);

int command_parse_pid(const char *text, pid_t *pid, struct error *err);
