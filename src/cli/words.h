#pragma once

#include "base/error.h"

/* Splits a command into words as a shell does, with quotes and backslashes but no expansion. The
 * list ends in NULL, and is one block for free(). */
int words_split(const char *command, char ***words, struct error *err);
