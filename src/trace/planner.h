/* Gives each site in a module its code, and has the jumps to that code planned. */
#pragma once

#include "trace/matcher.h"

void plan_module(struct matcher *matcher, pid_t pid, const struct module *module,
                 const struct guest_addresses *guest, struct arming *out);
