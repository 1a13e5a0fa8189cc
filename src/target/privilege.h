/* Programs that gain rights by exec. The kernel withholds those from a process that is traced. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The kernel's limits. */
enum {
	SCRIPT_LINE_MAX = 256,
	SCRIPT_DEPTH_MAX = 5
};

/* Whether dscope has a capability, such as CAP_SYS_PTRACE. */
bool privilege_is_ours(int capability);

/* "is setuid" or the like if thread `tid` would lose something by running the file at `path` while
 * we trace it, else NULL. */
const char *privilege_at_stake(pid_t tid, const char *path);

/* The path by which we reach the file that the thread would run for `name`: the interpreter, for a
 * script. `directory` is as for execveat. The caller frees it. */
char *privilege_find_program(pid_t tid, int directory, const char *name);
/* The interpreter that a script names, or NULL. It and its `arguments` are parts of `line`. */
char *privilege_read_interpreter(const char *path, char line[SCRIPT_LINE_MAX], char **arguments);
