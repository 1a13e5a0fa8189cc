/* Where each version of CPython keeps its frames. */
#pragma once

#include "adapter/host.h"

/* For an ordinary release of a known minor version. */
int python_describe_frames(const struct host *host, unsigned minor, struct interpreter_row *out,
                           struct error *err);
