/* `dscope doctor`: says what would stand in the way of tracing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Prints a line for each check, and returns whether all have passed. */
bool doctor_run(const pid_t *pids, size_t count);
