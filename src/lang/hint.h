/* The end of a message about an unknown name: "; did you mean ...?", or "". Private to src/lang. */
#pragma once

#include "lang/compiler.h"

/* Looks in the other scopes too, for a forgotten self-> or this->. */
const char *hint_variable(struct compiler *compiler, enum variable_scope scope, const char *name);
const char *hint_routine(struct compiler *compiler, const char *name);
const char *hint_type(struct compiler *compiler, const char *name);
