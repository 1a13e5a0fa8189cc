/* Starts a -c command as a child of the front end, in its process group, and holds it just short
 * of exec. So $target is known before the script is compiled and before there is a supervisor. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

struct launch {
	pid_t pid;
	int channel;
	char *program;
};

/* Call it before changing any signal's handling, which the command would inherit. `earlier` are
 * the other commands that are being held. */
int launch_init(struct launch *launch, char *const *argv, const struct launch *earlier,
                size_t earlier_count, struct error *err);
/* A command that is still held exits once every process has called this. */
void launch_deinit(struct launch *launch);

/* For the front end, before there is a supervisor: the command's stdout is to be its stderr. */
void launch_divert_output(const struct launch *launch);

/* For the supervisor: before it attaches, and after. */
int launch_admit_tracer(const struct launch *launch, struct error *err);
/* Puts NAME=value into the environment of a command that has admitted its tracer. */
void launch_set_variable(const struct launch *launch, const char *setting);
void launch_release(const struct launch *launch);

/* For the front end, once the command has run or gone: fails if its exec did. */
int launch_check(const struct launch *launch, struct error *err);
/* Whether it has not ended, and gets what the terminal sends to us. */
bool launch_runs_in_our_group(const struct launch *launch);
/* Whether the kernel has run an interpreter for it. */
bool launch_is_script(const struct launch *launch);
