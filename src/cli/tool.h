/* What the subcommands that run a script of dscope's own have in common:
 *
 *   dscope NAME [-d SECONDS] (-p PID | -- COMMAND...)
 *
 * A command keeps standard output to itself, and its exit status becomes dscope's. */
#pragma once

#include "trace/trace.h"

/* For getopt. The first word that is no flag begins the command. */
#define TOOL_FLAGS "+d:p:"

/* A zeroed one has no flags. */
struct tool {
	struct trace_request request; /* the caller may add options, and ask for a profile */
	pid_t pid;
	char **command;
	int64_t duration_ms; /* 0 for no limit */
};

/* These return an exit status, or GO_ON. The first takes any flag that is not the caller's own, and
 * the second the words after the flags. */
int tool_take_flag(struct tool *tool, int flag);
int tool_take_command(struct tool *tool, const char *name, int argc, char **argv);

/* The descriptor that gets the report. */
int tool_output(const struct tool *tool);
/* Runs the script, which prints nothing, and returns the exit status or -1. A terminal meanwhile
 * shows the value of the script's global `counter`, under that name. */
int tool_run(struct tool *tool, const char *script, const char *counter, struct error *err);
void tool_deinit(struct tool *tool);
