/* What area.c shares with runner.c. */
#pragma once

#include "area/area.h"

/* Sets up all of a context that does not depend on its thread's identity. */
void area_init_context(const struct area *area, struct context *context, uint64_t gs_base,
                       uint64_t fixed_address);
void context_set_execname(const struct area *area, struct context *context, const char *execname);
