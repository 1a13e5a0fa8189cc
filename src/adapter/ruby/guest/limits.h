/* What a program can do that makes the probes miss calls, or cost much more. */
#pragma once

#include "adapter/ruby/guest/ruby.h"

bool has_other_ractors(void);
/* Warns of what is so already. Hooks warn of what comes later. */
void limits_check(void);
