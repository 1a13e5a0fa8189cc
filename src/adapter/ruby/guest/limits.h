/* What a program can do that makes the probes miss calls, or cost much more. */
#pragma once

#include "adapter/ruby/guest/ruby.h"

/* Whether a native thread may be another Ractor's, or serve several Ruby threads in turn. */
bool has_unusual_threads(void);
/* Warns of what is so already. Hooks warn of what comes later. */
void limits_check(void);
