/* The shell sees only dscope, and takes the terminal back as soon as that stops. So at Ctrl-Z
 * dscope waits for its commands, which may have the terminal to put in order, and stops when they
 * have. */
#pragma once

#include "trace/session.h"

/* Takes over SIGTSTP if there are commands. The session must last until job_leave. */
void job_join(const struct session *session);
void job_leave(void);

/* For the handler of SIGCHLD, which must block SIGTSTP. */
void job_follow_commands(void);
