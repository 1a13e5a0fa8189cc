/* Ruby's versions, and where each keeps its frames. */
#pragma once

#include "adapter/host.h"

/* Refuses a version that dscope does not know. */
int ruby_check_version(const struct host *host, struct error *err);
int ruby_describe_frames(const struct host *host, struct interpreter_row *out, struct error *err);
